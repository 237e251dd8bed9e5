"""Scores models on a stream, in bounded memory."""

from streamnb.evaluation.trial import Evaluation

__all__ = ["Evaluation"]
