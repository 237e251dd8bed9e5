"""The default model: naive Bayes with a small learned correction."""
