"""The unlabeled topic into predictions, routes and questions for review."""
