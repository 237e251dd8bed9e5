"""Reads records from files, as streams."""
