"""Rebuilds a model from the labeled topic, and scores old messages again."""
