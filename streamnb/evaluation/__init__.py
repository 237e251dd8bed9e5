"""Scores a model on a stream, in bounded memory."""
