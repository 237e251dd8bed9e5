"""Naive Bayes for categories."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from streamnb.features import keys
from streamnb.features.buffers import CATEGORICAL
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.jit import Array, at, kernel
from streamnb.models.textbook.dense import DenseModel
from streamnb.settings import DEFAULT_MEMORY, at_least_zero
from streamnb.statistics.classes import Label, add_labels, remove_label
from streamnb.statistics.maths import ALMOST_ZERO, quick_log, rounding

# Fields and their values each have a row, which ends in a count for each class. A value's row
# starts with its field's number plus one, and its total. A field's row starts with zero, and
# how many values it has.
FIELD, TALLY, COUNTS = range(3)


@kernel
def _add_messages(
    cells: Array, message_keys: Array, found: Features, labels: Array, weights: Array
) -> None:
    """Count messages, or take them back if their weights are negative."""
    field = -1
    for number in range(len(labels)):
        place = COUNTS + labels[number]
        for feature in range(found.ends[number], found.ends[number + 1]):
            value = found.keys[at(feature)]
            if keys.kind_of(message_keys[at(feature)]) == keys.WORD:
                field = value
            elif value >= 0 and field >= 0:
                change, count = weights[number], cells[value, place]
                if count + change <= rounding(-change):
                    change = -count
                had = cells[value, TALLY] > 0
                cells[value, FIELD] = field + 1
                cells[value, place] += change
                cells[value, TALLY] += change
                if change < 0:  # So that rounding leaves nothing behind.
                    cells[value, TALLY] = cells[value, COUNTS:].sum()
                cells[field, TALLY] += int(cells[value, TALLY] > 0) - int(had)
                left = cells[field, place] + change
                cells[field, place] = left if left > rounding(-change) else 0.0


@kernel
def _score_values(
    cells: Array, alpha: float, message_keys: Array, found: Features, out: Array, known: Array
) -> None:
    field = -1
    for number in range(len(out)):
        for feature in range(found.ends[number], found.ends[number + 1]):
            value = found.keys[at(feature)]
            if keys.kind_of(message_keys[at(feature)]) == keys.WORD:
                field = value
                continue
            seen = value >= 0 and cells[value, TALLY] > 0
            # Without smoothing a new value would rule out every class, so it is skipped.
            if field < 0 or not cells[field, TALLY] or not (seen or alpha > ALMOST_ZERO):
                continue
            known[number] += seen
            room = alpha * cells[field, TALLY]
            for label in range(out.shape[1]):
                count = cells[at(value), at(COUNTS + label)] if seen else 0.0
                total = cells[at(field), at(COUNTS + label)]
                out[at(number), at(label)] += quick_log(count + alpha) - quick_log(total + room)


class CategoricalNB(DenseModel):
    """Every value is a category: P(value | class) = (count + alpha) / (N + S * alpha).

    S is how many values the feature has, and N the weight of the class where the feature was
    not missing. The prior is smoothed by `alpha` too, and `alpha=0` is maximum likelihood. See
    Li Hang, Statistical Learning Methods, chapter 4.

    Examples
    --------
    >>> model = CategoricalNB(alpha=0)
    >>> shoes = [{"leather": True}, {"leather": False}] * 2
    >>> model.learn_many(shoes, ["man", "man", "woman", "woman"], w=[25, 35, 10, 30])
    >>> round(model.predict_proba_one({"leather": True})["man"], 4)
    0.7143

    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        priors: Mapping[Label, float] | None = None,
        labels: Sequence[Label] | None = None,
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        super().__init__(COUNTS, 1, Reader(CATEGORICAL), priors, labels, memory)
        self.alpha = at_least_zero(alpha, "alpha")
        self._alpha = self.alpha + ALMOST_ZERO

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"alpha": self.alpha}

    def _learned_log_prior(self, weights: Array) -> Array:
        return super()._learned_log_prior(weights + self.alpha)

    def _learn(self, features: Features, labels: Array, weights: Array) -> None:
        self._count(features, self._admitted(features), labels, weights)
        add_labels(self._classes.totals, labels, weights)

    def _count(self, features: Features, found: Features, labels: Array, weights: Array) -> None:
        _add_messages(self._cells(), features.keys[features.flat()], found, labels, weights)

    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        self._count(features, self._found(features), np.array([label]), np.array([-weight]))
        if remove_label(self._classes.totals, label, weight, 0):
            self._drop_class(label)

    def _drop_class(self, label: int) -> None:
        self._cells()[:, COUNTS + label] = 0
        self._recount()

    def _merge(self, other: Any, numbers: Array) -> None:
        columns, theirs = self._admit_all_of(other), other._cells()
        cells = self._cells()
        cells[np.ix_(columns, COUNTS + numbers)] += theirs[:, COUNTS:]
        values = theirs[:, FIELD] > 0
        cells[columns[values], FIELD] = columns[theirs[values, FIELD].astype(int) - 1] + 1
        self._recount()

    def _recount(self) -> None:
        cells = self._cells()
        totals, fields = cells[:, COUNTS:].sum(axis=1), cells[:, FIELD].astype(int)
        sizes = np.bincount(fields, totals > 0, len(cells) + 1)[1:]
        cells[:, TALLY] = np.where(fields > 0, totals, sizes)

    def _terms(self) -> Array:
        return self._cells()

    def _score(self, terms: Array, features: Features, out: Array, known: Array) -> None:
        message_keys = features.keys[features.flat()]
        _score_values(terms, self._alpha, message_keys, self._found(features), out, known)

    def _evidence_bounds(self, features: Features) -> Array:
        fields = np.flatnonzero(keys.kinds_of(features.keys) == keys.WORD)
        return np.append(fields, len(features.keys))
