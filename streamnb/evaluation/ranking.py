"""How well a probability ranks one kind of message above the rest, from a fixed histogram."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Bins are about 0.02% of the log odds wide, and cover every float from 0 to 1, because naive
# Bayes puts most of its probabilities very close to either end.
_BINS = 1 << 17
_LOG_ODDS = (-750.0, 40.0)
_SHARPNESS = 100
_LOW, _HIGH = np.arcsinh(_SHARPNESS * np.array(_LOG_ODDS))


class Cut(NamedTuple):
    """What comes of flagging the messages whose probability is at least `threshold`."""

    threshold: float
    recall: float
    false_positive_rate: float
    precision: float | None
    flagged: float


class Roc(NamedTuple):
    """Running totals, as the threshold falls from infinity."""

    thresholds: Array
    negatives: Array
    positives: Array

    @property
    def area(self) -> float:
        pairs = float(self.negatives[-1]) * float(self.positives[-1])
        return float(np.trapezoid(self.positives.astype(float), self.negatives) / pairs)

    def at_threshold(self, threshold: float) -> Cut:
        return self._cut(int(np.searchsorted(-self.thresholds, -threshold, "right")) - 1)

    def at_false_positive_rate(self, rate: float) -> Cut:
        """The highest threshold with the best recall that stays within the rate."""
        lowest = np.searchsorted(self.negatives / self.negatives[-1], rate, "right") - 1
        return self._cut(int(np.searchsorted(self.positives, self.positives[lowest])))

    def _cut(self, place: int) -> Cut:
        wrong, right = int(self.negatives[place]), int(self.positives[place])
        negatives, positives = int(self.negatives[-1]), int(self.positives[-1])
        return Cut(
            float(self.thresholds[place]),
            right / max(positives, 1),
            wrong / max(negatives, 1),
            right / (right + wrong) if right + wrong else None,
            (right + wrong) / (negatives + positives),
        )


class Ranking:
    def __init__(self) -> None:
        self._counts = np.zeros((2, _BINS), np.int64)  # Negatives, then positives.
        self._least = np.ones(_BINS)  # The lowest probability in each bin.
        self._blank = np.zeros(2, np.int64)

    def add(self, chances: Array, positive: Array, blank: Array) -> None:
        """`blank` marks the messages on which the model had no opinion."""
        self._blank += np.bincount(positive[blank], minlength=2)
        chances = chances[~blank]
        bins = _bins(chances)
        np.add.at(self._counts.reshape(-1), bins + _BINS * positive[~blank], 1)
        np.minimum.at(self._least, bins, chances)

    def roc(self, blank_chance: float) -> Roc:
        counts, least = self._counts.copy(), self._least.copy()
        if self._blank.any():
            place = int(_bins(np.array(blank_chance)))
            counts[:, place] += self._blank
            least[place] = min(least[place], blank_chance)
        used = np.flatnonzero(counts.any(axis=0))[::-1]
        negatives, positives = np.pad(counts[:, used].cumsum(axis=1), ((0, 0), (1, 0)))
        return Roc(np.append(np.inf, least[used]), negatives, positives)


def _bins(chances: Array) -> Array:
    with np.errstate(divide="ignore"):
        odds = np.log(chances) - np.log1p(-np.minimum(chances, 1))
    place = (np.arcsinh(_SHARPNESS * np.clip(odds, *_LOG_ODDS)) - _LOW) / (_HIGH - _LOW)
    bins: Array = (place * (_BINS - 1)).astype(np.int64)
    return bins
