"""Labels with ids, which count once and can be changed or taken back."""

from collections.abc import Iterable, Sequence, Sized
from enum import IntEnum
from typing import Any, ClassVar, NamedTuple
from uuid import UUID

import numpy as np

from streamnb.errors import InputError
from streamnb.features import packing
from streamnb.features.extraction import Features
from streamnb.features.identity import identify
from streamnb.features.reader import as_list
from streamnb.jit import Array
from streamnb.models.arguments import checked_weights
from streamnb.models.learning import LearningModel
from streamnb.statistics import ledger
from streamnb.statistics.classes import LABELS


class Outcome(IntEnum):
    LEARNED = ledger.LEARNED
    REPEATED = ledger.REPEATED  # It said nothing new.
    CHANGED = ledger.CHANGED  # It replaced another label or weight.
    RETRACTED = ledger.RETRACTED
    OUTRANKED = ledger.OUTRANKED  # It was automatic, and a person had said otherwise.
    UNKNOWN = ledger.UNKNOWN  # It retracted a label that the ledger does not hold.


class Receipt(NamedTuple):
    outcomes: Array  # An Outcome for each label.
    # On request, for each new label that the model had an opinion on beforehand:
    chances: Array  # the probability that it gave the label,
    hits: Array  # and whether that was its likeliest.


class CorrectableModel(LearningModel):
    _KEEPS_CLOCK: ClassVar[bool] = False

    def _relearn(self, features: Features, labels: Array, weights: Array) -> None:
        """Learn a label that replaces another."""
        self._learn(features, labels, weights)

    def _watch_learning(
        self, features: Features, labels: Array, weights: Array, before: Array
    ) -> None:
        """Learn, after predicting into `before` as freshly as costs little."""
        self._predict(self._view(), features, before, np.zeros(len(labels), np.int64))
        self._learn(features, labels, weights)

    def label_one(
        self, x: Any, y: Any, id: Any, w: float = 1.0, *, automatic: bool = False
    ) -> Outcome:
        """Set the label of the message `x` that has this id. A label of None retracts."""
        return Outcome(self.label_many([x], [y], [id], w, automatic=automatic).outcomes[0])

    def label_many(
        self,
        X: Any,
        y: Iterable[Any],
        ids: Iterable[Any],
        w: Any = None,
        *,
        automatic: Any = False,
        watch: bool = False,
    ) -> Receipt:
        """As `label_one`, in order. A message with an id of None is just learned.

        `watch` also reports how well the model foresaw the labels.
        """
        batch, messages = self._reader.many(X, packed=True)
        given, ids = as_list(y, "labels"), as_list(ids, "ids")
        if not batch.size == len(given) == len(ids):
            raise InputError(f"there must be a label and an id for each of {batch.size} messages")
        if isinstance(automatic, Sized) and len(automatic) != batch.size:
            raise InputError("give one value of automatic, or one for each message")
        keys = identify(batch.data or b"", batch.starts, _packed_ids(ids))
        weights, flags = checked_weights(w, batch.size), np.full(batch.size, automatic, np.bool_)
        outcomes, chances = np.zeros(batch.size, np.int8), np.full((2, batch.size), np.nan)
        with self._changing:
            self._settle()
            labels = ledger.Labels(keys, self._number_some(given), weights, flags)
            self._watch.learn(messages)
            for chunk, features in batch.in_order():
                with self._using:
                    part = ledger.Labels(*(column[chunk] for column in labels))
                    outcomes[chunk] = self._apply(features, part, chances[:, chunk], watch)
        judged = (outcomes == ledger.LEARNED) & (chances[1] > 0)
        return Receipt(outcomes, chances[0, judged], (chances[0] == chances[1])[judged])

    def respell(self, labels: Sequence[Any]) -> Sequence[str | None]:
        """Labels as people type them, spelled as the classes that they mean: " Spam" as "spam"."""
        with self._using:
            return self._classes.respell(labels)

    def _number_some(self, labels: Sequence[Any]) -> Array:
        if None not in labels:
            return self._number_all(labels)
        numbers = np.full(len(labels), ledger.NO_LABEL)
        places = [place for place, label in enumerate(labels) if label is not None]
        numbers[places] = self._number_all([labels[place] for place in places])
        return numbers

    def _apply(self, features: Features, labels: ledger.Labels, seen: Array, watch: bool) -> Array:
        """Learn the stretches between corrections whole, and each correction by itself."""
        self._reserve(features, labels.classes, labels.weights)  # Before the ledger hears of them.
        verdicts = self._ledger.judge(labels, self._clock, self._KEEPS_CLOCK)
        outcomes, old_classes, old_weights, old_clocks = verdicts
        classes = np.maximum(labels.classes, 0)
        weights = np.where(outcomes == ledger.LEARNED, labels.weights, 0.0)
        corrections = np.flatnonzero((outcomes == ledger.CHANGED) | (outcomes == ledger.RETRACTED))
        start = 0
        for place in [*corrections.tolist(), len(outcomes)]:
            at, one = slice(start, place), slice(place, place + 1)
            if weights[at].any() and watch:
                before = np.zeros((place - start, len(self._classes.labels)))
                self._watch_learning(features.part(at), classes[at], weights[at], before)
                seen[:, at] = before[np.arange(len(before)), classes[at]], before.max(axis=1)
            elif weights[at].any():
                self._learn(features.part(at), classes[at], weights[at])
            if place < len(outcomes):
                old = int(old_classes[place])
                if old_weights[place] and self._classes.totals[LABELS, old]:
                    self._unlearn(features.part(one), old, old_weights[place], old_clocks[place])
                if outcomes[place] == ledger.CHANGED:
                    self._relearn(features.part(one), classes[one], labels.weights[one])
            self._cached_view, start = None, place + 1
        return outcomes


def _packed_ids(ids: Sequence[Any]) -> bytes:
    if not set(map(type, ids)) <= {str, type(None)}:
        ids = [id.item() if isinstance(id, np.generic) else id for id in ids]
        if not all(id is None or isinstance(id, str | int | float | UUID) for id in ids):
            raise InputError("an id must be a string or a number")
        ids = [str(id) if type(id) is int else id for id in ids]  # It may not fit in 64 bits.
    return packing.encoded(ids)
