"""The semi-naive model, for categories that depend on each other."""

import itertools
import math
from typing import Any

import numpy as np

from streamnb.features import keys
from streamnb.features.extraction import Features, widest
from streamnb.jit import Array, at, kernel, routine
from streamnb.models.state import View
from streamnb.models.stored import Sections
from streamnb.models.textbook.categorical import COUNTS, FIELD, TALLY, CategoricalNB
from streamnb.models.textbook.dense import first_seen
from streamnb.statistics.classes import WEIGHT
from streamnb.statistics.maths import quick_log
from streamnb.statistics.pairs import Pairs, cells_for, row_start, slot_of


@routine
def _add_numerators(counts: Array, slots: Array, alpha: float, logs: Array, sums: Array) -> None:
    """For each parent, add the log of each other value's smoothed count beside it."""
    for high in range(len(slots)):
        row = counts[row_start(slots[high]) :]
        for low in range(high):
            logs[at(low)] = row[at(slots[at(low)])]
        for low in range(high):
            logs[at(low)] = quick_log(logs[at(low)] + alpha)
            sums[at(low)] += logs[at(low)]
        for low in range(high):
            sums[high] += logs[at(low)]


@kernel
def _denominators(
    cells: Array, counts: Array, all_slots: Array, values: Array, label: int, totals: Array
) -> Array:
    """For each parent, the log of its weight beside each other field, smoothed and summed."""
    alpha, weight = totals
    parents, slots = cells[:, COUNTS + label][values], np.empty(len(values), np.int64)
    for parent in range(len(values)):
        slots[parent] = slot_of(all_slots, values[parent])
    sums, logs, last_room = np.zeros(len(values)), np.empty(len(values)), -1.0
    for child in range(len(values)):
        field = int(cells[values[child], FIELD]) - 1
        room = alpha * cells[field, TALLY]
        if cells[field, COUNTS + label] < weight * (1 - 1e-12):  # The field was sometimes missing.
            logs[:], last_room = room, -1.0
            for other in range(len(cells)):
                slot = slot_of(all_slots, other) if cells[other, FIELD] == field + 1 else 0
                for parent in range(len(values) if slot else 0):
                    high, low = max(slot, slots[parent]), min(slot, slots[parent])
                    logs[parent] += counts[row_start(high) + low]
            logs[:] = np.log(logs)
        elif room != last_room:
            logs[:], last_room = np.log(parents + room), room
        sums += logs
        sums[child] += math.log(cells[field, COUNTS + label] + room) - logs[child]
    return sums


@kernel
def _score_class(
    cells: Array,
    pairs: tuple[Array, Array],
    label: int,
    totals: Array,
    found: Features,
    out: Array,
    known: Array,
) -> None:
    counts, all_slots = pairs
    held, slots = np.empty((2, widest(found.ends)), np.int64)
    logs = np.empty(len(held))
    for number in range(len(out)):
        size = 0
        for value in found.keys[found.ends[number] : found.ends[number + 1]]:
            if value >= 0 and 0 < cells[value, FIELD] <= len(cells) and cells[value, TALLY] > 0:
                held[size], slots[size] = value, slot_of(all_slots, value)
                size += 1
        known[number] = size
        if size:
            order = np.argsort(slots[:size])
            values = held[order]
            sums = np.log(cells[:, COUNTS + label][values] + totals[0])
            sums -= _denominators(cells, counts, all_slots, values, label, totals)
            _add_numerators(counts, slots[order], totals[0], logs, sums)
            out[number, label] = sums.max() + math.log(np.exp(sums - sums.max()).mean())


class AODE(CategoricalNB):
    """Averaged one-dependence estimators: each known value in turn is the parent of all others.

    See Webb, Boughton and Wang, Not So Naive Bayes (2005). A class that has met V values takes
    4 V² bytes, and a message with F features takes time in proportion to F².

    Examples
    --------
    >>> model = AODE()
    >>> model.learn_many([[0, 0], [0, 1], [1, 0], [1, 1]], ["even", "odd", "odd", "even"])
    >>> model.predict_one([1, 0])
    'odd'

    """

    _pairs: tuple[Pairs, ...] = ()

    def _all_pairs(self) -> tuple[Pairs, ...]:
        self._pairs += tuple(Pairs() for _ in self._classes.labels[len(self._pairs) :])
        return self._pairs

    def _make_room(self, values: dict[int, Array]) -> None:
        """Give each class a slot for each of its values, or refuse them all."""
        pairs = self._all_pairs()
        new = {label: first_seen(pairs[label].lacking(held)) for label, held in values.items()}
        cells = [cells_for(len(p.values) + len(new.get(k, ()))) for k, p in enumerate(pairs)]
        self._refuse_past_ceiling(super()._size()[1] + 8 * sum(cells))
        for label, lacking in new.items():
            pairs[label].extend(lacking)

    def _may_wait(self) -> int:
        return 0

    def _reserve(self, features: Features, labels: Array, weights: Array) -> None:
        found = self._admitted(features)
        is_value = keys.kinds_of(features.keys[features.flat()]) == keys.CATEGORY
        owners = np.where(weights > 0, labels, -1)
        of_feature, classes = np.repeat(owners, np.diff(found.ends)), np.unique(owners[owners >= 0])
        self._make_room({k: found.keys[is_value & (of_feature == k)] for k in classes.tolist()})

    def _learn(self, features: Features, labels: Array, weights: Array) -> None:
        self._reserve(features, labels, weights)
        super()._learn(features, labels, weights)

    def _count(self, features: Features, found: Features, labels: Array, weights: Array) -> None:
        super()._count(features, found, labels, weights)
        for label in np.unique(labels).tolist():
            self._all_pairs()[label].add(found, np.flatnonzero(labels == label), weights)

    def _drop_class(self, label: int) -> None:
        super()._drop_class(label)
        self._pairs[label].counts.fill(0)

    def _merge(self, other: Any, numbers: Array) -> None:
        columns = self._admit_all_of(other)
        theirs = dict(zip(numbers.tolist(), other._all_pairs(), strict=True))
        self._make_room({label: columns[pairs.values] for label, pairs in theirs.items()})
        super()._merge(other, numbers)
        for label, pairs in theirs.items():
            self._pairs[label].merge(pairs, columns)

    def _terms(self) -> Array:
        self._all_pairs()
        return super()._terms()

    def _score(self, terms: Array, features: Features, out: Array, known: Array) -> None:
        found, weights = self._found(features), self._classes.totals[WEIGHT]
        for label, pairs in enumerate(self._pairs):
            totals = np.array([self._alpha, weights[label]])
            _score_class(terms, (pairs.counts, pairs.slots), label, totals, found, out, known)

    def _split_score(
        self, view: View, features: Features, label: int, rival: int
    ) -> tuple[Array, float]:
        """Features interact, so each is credited with what it adds to those before it."""
        bounds, parts, before = self._evidence_bounds(features), np.zeros(len(features.keys)), 0.0
        for start, stop in itertools.pairwise(bounds):
            scores = self._log_likelihoods(view, features._replace(ends=np.array([0, stop])))[0]
            parts[start] = scores[label] - scores[rival] - before
            before += parts[start]
        return parts, view.log_prior[label] - view.log_prior[rival]

    def _size(self) -> tuple[int, int]:
        features, nbytes = super()._size()
        return features, nbytes + sum(pairs.used.nbytes for pairs in self._pairs)

    def _arrays(self) -> dict[str, Array]:
        arrays = super()._arrays()
        for label, pairs in enumerate(self._all_pairs()):
            arrays |= {f"values {label}": pairs.values, f"pairs {label}": pairs.used}
        return arrays

    def _restore(self, sections: Sections) -> None:
        super()._restore(sections)
        for label, pairs in enumerate(self._all_pairs()):
            stored = sections[f"values {label}"], sections[f"pairs {label}"]
            pairs.restore(*stored, self._columns.count)
