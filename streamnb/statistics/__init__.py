"""What a model remembers: sparse counts by feature and class."""
