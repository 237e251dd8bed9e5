"""Running measures of a classifier, in memory that does not grow with the stream."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from streamnb.jit import Array
from streamnb.statistics.classes import Label

CALIBRATION_BINS = 15

_LEAST_PROBABILITY = 1e-15  # Keeps log loss finite for the first example of a class.
_ODDS_BINS = 1 << 16
_ODDS_RANGE = 40.0


class Metrics:
    def __init__(self) -> None:
        self.examples = 0
        self._numbers: dict[Label, int] = {}
        self._confusion: Counter[tuple[int, int]] = Counter()  # By (truth, verdict).
        self._log_loss = 0.0
        self._overconfidence = np.zeros(CALIBRATION_BINS)
        self._odds = np.zeros((2, _ODDS_BINS), np.int64)  # Of the second class, by truth.

    def add(self, classes: Sequence[Label], probabilities: Array, labels: Sequence[Label]) -> None:
        """Count predictions, whose columns follow `classes`, against the true labels."""
        numbers = self._numbers
        columns = [numbers.setdefault(label, len(numbers)) for label in classes]
        truth = np.array([numbers.setdefault(label, len(numbers)) for label in labels])
        chances = np.zeros((len(labels), max(len(numbers), 2)))
        chances[:, columns] = probabilities
        confidence = chances.max(axis=1)
        verdict = np.where(confidence > 0, chances.argmax(axis=1), -1)
        self.examples += len(labels)
        self._confusion.update(zip(truth.tolist(), verdict.tolist(), strict=True))
        logs = np.log(np.maximum(chances, _LEAST_PROBABILITY))
        self._log_loss -= logs[np.arange(len(truth)), truth].sum()
        bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
        self._overconfidence += np.bincount(bins, confidence - (verdict == truth), CALIBRATION_BINS)
        if len(numbers) <= 2:
            place = ((logs[:, 1] - logs[:, 0]) / _ODDS_RANGE + 1) * (_ODDS_BINS / 2)
            np.add.at(self._odds, (truth, place.astype(int)), 1)

    def summary(self) -> dict[str, Any]:
        hits, truths, verdicts = np.zeros((3, len(self._numbers) + 1))
        for (truth, verdict), count in self._confusion.items():
            hits[truth] += count * (truth == verdict)
            truths[truth] += count
            verdicts[verdict] += count
        met = truths > 0
        result = {
            "examples": self.examples,
            "accuracy": float(hits.sum() / self.examples),
            "macro_f1": float(np.mean(2 * hits[met] / (truths + verdicts)[met])),
            "log_loss": float(self._log_loss / self.examples),
            "ece": float(np.abs(self._overconfidence).sum() / self.examples),
        }
        if len(self._numbers) == 2 and met.sum() == 2:
            first, second = self._odds / self._odds.sum(axis=1, keepdims=True)
            result["roc_auc"] = float(second @ (np.cumsum(first) - first / 2))
        return result
