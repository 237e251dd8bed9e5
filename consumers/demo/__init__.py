"""The whole loop on bundled messages."""
