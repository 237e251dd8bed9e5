"""Records into a model and predictions out of it, the same for files, topics and HTTP."""
