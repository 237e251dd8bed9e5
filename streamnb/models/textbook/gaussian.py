"""Naive Bayes for measurements."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from streamnb.features.buffers import MEASURED
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.jit import Array, at, inline, kernel
from streamnb.models.textbook.dense import DenseModel
from streamnb.settings import DEFAULT_MEMORY, at_least_zero
from streamnb.statistics.classes import Label, add_labels, remove_label
from streamnb.statistics.maths import ALMOST_ZERO, rounding
from streamnb.statistics.sums import Sum, plus, times

# A feature keeps three sums for each class: of weights, of values and of their squares. Each takes
# two numbers, so that a narrow curve far from zero, or an outlier taken back, leaves enough digits.
_WEIGHTS, _VALUES, _SQUARES = 0, 2, 4
_DEPTH = 6
_ROUNDING = 1e-29  # Of the mean square. A smaller variance is what rounding left.
_CENTRE, _PRECISION, _LOG_PEAK = range(3)
_WORST_FIT = 1e290  # Keeps sums finite.


@inline
def _sum(sums: Array, which: int) -> Sum:
    return sums[which], sums[which + 1]


@inline
def _add(sums: Array, which: int, amount: Sum) -> None:
    sums[which], sums[which + 1] = plus(_sum(sums, which), amount)


@inline
def _add_all(sums: Array, other: Array) -> None:
    for which in (_WEIGHTS, _VALUES, _SQUARES):
        _add(sums, which, _sum(other, which))


@inline
def _variance(sums: Array, ddof: float) -> float:
    weight, values, squares = _sum(sums, _WEIGHTS), _sum(sums, _VALUES), _sum(sums, _SQUARES)
    spread = plus(times(weight, squares), times(values, (-values[0], -values[1])))[0]
    if weight[0] <= ddof or spread <= _ROUNDING * weight[0] * squares[0]:
        return 0.0
    return spread / weight[0] / (weight[0] - ddof)


@kernel
def _add_messages(cells: Array, found: Features, labels: Array, weights: Array) -> None:
    """Add messages, or take them back if their weights are negative."""
    for number in range(len(labels)):
        weight = weights[number], 0.0
        for feature in range(found.ends[number], found.ends[number + 1]):
            column, value = found.keys[at(feature)], (found.values[at(feature)], 0.0)
            if column >= 0:
                sums, weighted = cells[at(column), at(labels[number])], times(weight, value)
                _add(sums, _WEIGHTS, weight)
                _add(sums, _VALUES, weighted)
                _add(sums, _SQUARES, times(weighted, value))
                if sums[_WEIGHTS] <= rounding(-weight[0]):
                    sums[:] = 0.0


@kernel
def _add_cells(cells: Array, other: Array, columns: Array, labels: Array) -> None:
    for column in range(len(other)):
        for label in range(len(labels)):
            _add_all(cells[columns[column], labels[label]], other[column, label])


@kernel
def _bells(cells: Array, smoothing: float, ddof: float) -> Array:
    """The normal curve of each feature and class, or zeros for a feature without data."""
    pooled = np.zeros((len(cells), _DEPTH))
    widest = 0.0
    for column in range(len(cells)):
        for sums in cells[column]:
            _add_all(pooled[column], sums)
        widest = max(widest, _variance(pooled[column], 0.0))
    floor = smoothing * (widest or 1.0) + ALMOST_ZERO
    bells = np.zeros((len(cells), 3, cells.shape[1]))
    for column in range(len(cells)):
        for label in range(cells.shape[1] if pooled[column, _WEIGHTS] else 0):
            # A class that never met a feature takes the curve of all classes together.
            sums = cells[column, label] if cells[column, label, _WEIGHTS] else pooled[column]
            variance = min(floor + _variance(sums, ddof), _WORST_FIT)
            bells[column, _CENTRE, label] = sums[_VALUES] / sums[_WEIGHTS]
            bells[column, _PRECISION, label] = 0.5 / variance
            bells[column, _LOG_PEAK, label] = -0.5 * math.log(2 * math.pi * variance)
    return bells


@kernel
def _score_bells(bells: Array, found: Features, out: Array, known: Array) -> None:
    for number in range(len(out)):
        for feature in range(found.ends[number], found.ends[number + 1]):
            column = found.keys[at(feature)]
            if column >= 0 and bells[column, _PRECISION, 0]:
                known[number] += 1
                for label in range(out.shape[1]):
                    gap = found.values[at(feature)] - bells[at(column), _CENTRE, at(label)]
                    misfit = min(gap * gap * bells[at(column), _PRECISION, at(label)], _WORST_FIT)
                    out[at(number), at(label)] += bells[at(column), _LOG_PEAK, at(label)] - misfit


class GaussianNB(DenseModel):
    """A normal curve for each feature and class, from stable running moments.

    `var_smoothing` is the share of the largest variance that is added to all variances, and
    `ddof=1` gives the sample variance in place of the maximum-likelihood one.

    Examples
    --------
    >>> model = GaussianNB()
    >>> model.learn_many([{"cm": 180}, {"cm": 176}, {"cm": 160}, {"cm": 166}], list("aabb"))
    >>> model.predict_one({"cm": 175})
    'a'

    """

    def __init__(
        self,
        *,
        var_smoothing: float = 1e-9,
        ddof: float = 0,
        priors: Mapping[Label, float] | None = None,
        labels: Sequence[Label] | None = None,
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        super().__init__(0, _DEPTH, Reader(MEASURED), priors, labels, memory)
        self.var_smoothing = at_least_zero(var_smoothing, "var_smoothing")
        self.ddof = at_least_zero(ddof, "ddof")

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"var_smoothing": self.var_smoothing, "ddof": self.ddof}

    def _moments(self) -> Array:
        """Shape: (features, classes, 6)."""
        return self._cells().reshape(self._columns.count, len(self._classes.labels), _DEPTH)

    def _learn(self, features: Features, labels: Array, weights: Array) -> None:
        found = self._admitted(features)
        _add_messages(self._moments(), found, labels, weights)
        add_labels(self._classes.totals, labels, weights)

    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        _add_messages(
            self._moments(), self._found(features), np.array([label]), np.array([-weight])
        )
        if remove_label(self._classes.totals, label, weight, 0):
            self._moments()[:, label] = 0

    def _merge(self, other: "GaussianNB", numbers: Array) -> None:
        columns = self._admit_all_of(other)
        _add_cells(self._moments(), other._moments(), columns, numbers)

    def _terms(self) -> Array:
        return _bells(self._moments(), self.var_smoothing, self.ddof)

    def _score(self, terms: Array, features: Features, out: Array, known: Array) -> None:
        _score_bells(terms, self._found(features), out, known)
