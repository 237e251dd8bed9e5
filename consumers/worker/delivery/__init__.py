"""The two commit orders, which tie input offsets to their output."""
