"""The learning curve, which halves its resolution whenever it runs out of room."""

import numpy as np

from streamnb.evaluation.ranking import Array

STRETCHES = 64


class LearningCurve:
    def __init__(self) -> None:
        self.width = 1  # Examples in a stretch.
        self._examples = 0
        self._errors = np.zeros(STRETCHES, np.int64)

    def add(self, wrong: Array) -> None:
        places = self._examples + np.flatnonzero(wrong)
        self._examples += len(wrong)
        while self._examples > self.width * STRETCHES:
            self._errors = np.pad(self._errors.reshape(-1, 2).sum(axis=1), (0, STRETCHES // 2))
            self.width *= 2
        self._errors += np.bincount(places // self.width, minlength=STRETCHES)

    def points(self) -> tuple[Array, Array]:
        """The number of examples, and of errors, up to the end of each stretch."""
        ends = np.minimum(np.arange(0, self._examples, self.width) + self.width, self._examples)
        return ends, self._errors[: len(ends)].cumsum()
