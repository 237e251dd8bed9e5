"""Measurements of the HTTP server."""
