"""Reads records from files, as streams. `source` leads them through `inputs`, `formats`, `tables`
and `order`."""
