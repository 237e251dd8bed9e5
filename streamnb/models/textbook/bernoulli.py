"""The model in which absent words count too."""

import contextlib
import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array
from streamnb.models.textbook.counted import PRESENCE, CountedModel, Terms, once
from streamnb.statistics import counts, walks
from streamnb.statistics.classes import WEIGHT

# Keeping the tallies in step costs this many times more for each feature than a walk does.
_TRACKING_COST = 16


class BernoulliNB(CountedModel):
    """A set of words: P(word | class) = (messages with it + alpha) / (messages + 2 alpha).

    Any value above zero is present. See McCallum and Nigam, A Comparison of Event Models for
    Naive Bayes Text Classification (1998).

    Examples
    --------
    >>> model = BernoulliNB()
    >>> model.learn_many(["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao",
    ...                   "Tokyo Japan Chinese"], ["yes", "yes", "yes", "no"])
    >>> model.predict_one("Chinese Chinese Chinese Tokyo Japan")
    'no'

    """

    _NEGATIVES = True

    # The score of a message without words sums over the vocabulary, and each label changes it.
    # But words with equal counts add equal terms, and a class has few distinct counts. So each
    # class keeps a tally of its counts, and the sum that follows from it.
    _tallies: list[Counter[float]] | None = None
    _sums: dict[int, float]

    def _to_learn(self, features: Features) -> Features:
        return Features(*once(features))

    def _terms(self) -> Terms:
        weights, alpha = self._classes.totals[WEIGHT], self._alpha
        if self._half_life:  # Each label changes the smoothing of every class.
            self._sums = {}
        log_absent = np.log(weights + alpha)
        empty = self._vocabulary() * (log_absent - np.log(weights + 2 * alpha))
        empty += [self._sum(label, weight) for label, weight in enumerate(weights.tolist())]
        return Terms(PRESENCE, alpha, empty, math.log(alpha) - log_absent, weights)

    def _sum(self, label: int, weight: float) -> float:
        """How much a class's counts lower the log chance that every word is absent."""
        if self._tallies is None or len(self._tallies) < len(self._classes.labels):
            self._count_tallies()
        if label not in self._sums and self._tallies:
            values, words = np.array([(0, 0), *self._tallies[label].items()], float).T
            absent = np.maximum(weight - values, 0) + self._alpha
            self._sums[label] = math.fsum(words * np.log(absent / (weight + self._alpha)))
        return self._sums[label]

    def _count_tallies(self) -> None:
        labels, values = walks.all_counts(self._table.rows)
        ends = np.bincount(labels, minlength=len(self._classes.labels)).cumsum()
        self._tallies, self._sums = [], {}
        for of_class in np.split(values[np.argsort(labels, kind="stable")], ends[:-1]):
            distinct, words = np.unique(of_class, return_counts=True)
            self._tallies.append(Counter(dict(zip(distinct.tolist(), words.tolist(), strict=True))))

    def _table_changed(self) -> None:
        super()._table_changed()
        self._tallies = None

    @contextlib.contextmanager
    def _tracking(self, features: Features, labels: set[int]) -> Iterator[None]:
        """Keep the tallies in step with a change, or drop them if a walk would be cheaper."""
        keys = features.keys[features.flat()]
        if self._tallies is None or _TRACKING_COST * len(keys) * len(labels) > self._table.used:
            self._tallies = None
            yield
            return
        keys = np.unique(keys)
        before = {label: counts.counts_of(self._table.rows, keys, label) for label in labels}
        yield
        if self._tallies is not None:
            self._tallies += [Counter() for _ in self._classes.labels[len(self._tallies) :]]
            for label, old in before.items():
                tally = self._tallies[label]
                tally.update(counts.counts_of(self._table.rows, keys, label).tolist())
                tally -= Counter(old.tolist())
                self._sums.pop(label, None)

    def _learn(self, features: Features, labels: Array, weights: Array) -> None:
        with self._tracking(features, set(labels.tolist())):
            super()._learn(features, labels, weights)

    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        with self._tracking(features, {label}):
            super()._unlearn(features, label, weight, clock)
