"""Naive Bayes for measurements."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from streamnb.features.buffers import MEASURED
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.jit import Array, at, inline, kernel
from streamnb.models.dense import DenseModel
from streamnb.settings import DEFAULT_MEMORY, at_least_zero
from streamnb.statistics.classes import Label, add_labels, remove_label
from streamnb.statistics.maths import ALMOST_ZERO

_WEIGHT, _MEAN, _SQUARES = range(3)  # The squares are of differences from the mean.
_CENTRE, _PRECISION, _LOG_PEAK = range(3)
_WORST_FIT = 1e290  # Keeps sums finite.


@inline
def _combine(moments: Array, weight: float, mean: float, squares: float) -> None:
    """Add a group to running moments (Chan, Golub and LeVeque, 1979), or take it away if its
    weight is negative."""
    total = moments[_WEIGHT] + weight
    if total <= abs(weight) * 1e-9:
        moments[_WEIGHT] = moments[_MEAN] = moments[_SQUARES] = 0.0
        return
    gap, share = mean - moments[_MEAN], weight / total
    moments[_SQUARES] = max(moments[_SQUARES] + squares + gap * gap * moments[_WEIGHT] * share, 0)
    moments[_MEAN] += gap * share
    moments[_WEIGHT] = total


@kernel
def _add_messages(cells: Array, found: Features, labels: Array, weights: Array) -> None:
    for number in range(len(labels)):
        for feature in range(found.ends[number], found.ends[number + 1]):
            column = found.keys[at(feature)]
            if column >= 0:
                moments = cells[at(column), at(labels[number])]
                _combine(moments, weights[number], found.values[at(feature)], 0.0)


@kernel
def _add_cells(cells: Array, other: Array, columns: Array, labels: Array) -> None:
    for column in range(len(other)):
        for label in range(len(labels)):
            weight, mean, squares = other[column, label]
            _combine(cells[columns[column], labels[label]], weight, mean, squares)


@kernel
def _bells(cells: Array, smoothing: float, ddof: float) -> Array:
    """The normal curve of each feature and class, or zeros for a feature without data."""
    pooled = np.zeros((len(cells), 3))
    widest = 0.0
    for column in range(len(cells)):
        for moments in cells[column]:
            _combine(pooled[column], moments[_WEIGHT], moments[_MEAN], moments[_SQUARES])
        if pooled[column, _WEIGHT]:
            widest = max(widest, pooled[column, _SQUARES] / pooled[column, _WEIGHT])
    floor = smoothing * (widest or 1.0) + ALMOST_ZERO
    bells = np.zeros((len(cells), 3, cells.shape[1]))
    for column in range(len(cells)):
        for label in range(cells.shape[1] if pooled[column, _WEIGHT] else 0):
            # A class that never met a feature takes the curve of all classes together.
            moments = cells[column, label] if cells[column, label, _WEIGHT] else pooled[column]
            freedom = moments[_WEIGHT] - ddof
            variance = min(floor + (moments[_SQUARES] / freedom if freedom > 0 else 0), _WORST_FIT)
            bells[column, _CENTRE, label] = moments[_MEAN]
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
        super().__init__(0, 3, Reader(MEASURED), priors, labels, memory)
        self.var_smoothing = at_least_zero(var_smoothing, "var_smoothing")
        self.ddof = at_least_zero(ddof, "ddof")

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"var_smoothing": self.var_smoothing, "ddof": self.ddof}

    def _moments(self) -> Array:
        """Shape: (features, classes, 3)."""
        return self._cells().reshape(self._columns.count, len(self._classes.labels), 3)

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
