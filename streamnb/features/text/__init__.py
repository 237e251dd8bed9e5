"""A text to its features: folded, cleaned of markup and disguises, split, and emitted."""
