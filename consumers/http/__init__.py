"""Predictions, labels, health, metrics and a live page, over HTTP."""
