"""Turns messages into 64-bit feature keys."""
