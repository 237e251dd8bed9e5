"""From a path to bytes: folders, archives, compression and encodings."""
