"""The verbs that change a model."""

import abc
import logging
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from streamnb.errors import InputError, SettingsError
from streamnb.features import packing
from streamnb.features.batch import Batch
from streamnb.features.extraction import Features
from streamnb.features.reader import as_list
from streamnb.jit import Array
from streamnb.models.arguments import checked_weights
from streamnb.models.state import View
from streamnb.models.stored import StoredModel
from streamnb.statistics.classes import LABELS, OWN
from streamnb.statistics.maths import to_probabilities

WAITING_BYTES = 32 << 10

log = logging.getLogger("streamnb")


class LearningModel(StoredModel):
    @abc.abstractmethod
    def _score(self, terms: Any, features: Features, out: Array, known: Array) -> None:
        """Write log likelihoods and known features into zeroed arrays. Threads may overlap."""

    @abc.abstractmethod
    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        """Take a message learned at `clock` out of the statistics and the class totals."""

    @abc.abstractmethod
    def _merge(self, other: Any, numbers: Array) -> None:
        """Add another model's statistics. `numbers` maps its classes to ours."""

    def _declare(self, columns: Array) -> None:
        """Note the columns of a matrix that is about to be learned."""

    def _reserve(self, features: Features, labels: Array, weights: Array) -> None:
        """Make sure that learning these messages will not fail for want of memory."""

    def _admit_classes(self, count: int) -> None:
        """Refuse to have this many classes, if they do not fit."""

    def _may_wait(self) -> int:
        """How many bytes of packed messages are sure to fit, so that they can be learned later."""
        return WAITING_BYTES

    def learn_one(self, x: Any, y: Any, w: float = 1.0) -> None:
        """Learn that message `x`, a string or a dict, has label `y`, with weight `w`."""
        message = self._reader.normal(x)
        data = self._reader.pack_one(message)
        weight = 1.0 if type(w) is float and w == 1 else float(checked_weights(w, 1)[0])
        with self._changing:
            number = self._classes.number(y)
            if number is None:
                self._settle()
                number = int(self._number_all((y,))[0])
            if not self._watch.is_routine(message):
                self._watch.learn((message,))
            if len(data) > self._waiting_room:
                self._settle()
                self._waiting_room = self._may_wait()
            self._waiting.append((data, number, weight))
            self._waiting_room -= len(data)
            if self._waiting_room < 0:
                self._settle()

    def learn_many(self, X: Any, y: Iterable[Any], w: Any = None) -> None:
        """Learn in order, exactly as `learn_one` would. One bad message refuses them all."""
        with self._changing:
            batch, numbers, weights = self._prepare(X, y, w)
            for chunk, features in batch.in_order():
                with self._using:
                    self._cached_view = None
                    self._learn(features, numbers[chunk], weights[chunk])

    def predict_then_learn_many(self, X: Any, y: Iterable[Any], w: Any = None) -> Array:
        """Learn in order, and return the probabilities of each message just before it was learned.

        Columns follow `classes` afterwards. Before the first label, a row is all zeros.
        """
        with self._changing, self._using:
            batch, numbers, weights = self._prepare(X, y, w)
            before = np.zeros((batch.size, len(self._classes.labels)))
            for chunk, features in batch.in_order():
                self._predict_then_learn(features, numbers[chunk], weights[chunk], before[chunk])
            return before[:, self._view().live]

    def _predict_then_learn(
        self, features: Features, labels: Array, weights: Array, before: Array
    ) -> None:
        for number in range(len(labels)):
            one = slice(number, number + 1)
            message = features.part(one)
            self._predict(self._view(), message, before[one], np.zeros(1, np.int64))
            self._cached_view = None
            self._learn(message, labels[one], weights[one])

    def _prepare(self, table: Any, y: Iterable[Any], w: Any) -> tuple[Batch, Array, Array]:
        self._settle()
        (batch, messages), labels = self._reader.many(table), as_list(y, "labels")
        if len(labels) != batch.size:
            raise InputError(f"there are {batch.size} messages but {len(labels)} labels")
        weights, numbers = checked_weights(w, batch.size), self._number_all(labels)
        self._watch.learn(messages)
        if batch.columns is not None and batch.size:
            with self._using:
                self._declare(batch.columns)
        return batch, numbers, weights

    def _number_all(self, labels: Any) -> Array:
        with self._using:
            self._cached_view = None
            return self._classes.number_all(labels, self._admit_classes)

    def unlearn_one(self, x: Any, y: Any, w: float = 1.0) -> None:
        """Take back `learn_one(x, y, w)`. No count goes below zero.

        With a half-life this takes all of `w`, however it has faded; `label_one` knows its age.
        """
        features = self._features_of(self._reader.normal(x))
        weight = float(checked_weights(w, 1)[0])
        with self._changing, self._using:
            self._settle()
            number = self._classes.number(y)
            if number is None or not self._classes.totals[LABELS, number]:
                log.warning("There is nothing to unlearn for label %r.", y)
            elif weight:
                self._cached_view = None
                self._unlearn(features, number, weight, self._clock)

    def merge(self, other: Self) -> None:
        """Add what another model with the same settings has learned."""
        theirs = getattr(other, "settings", {})
        for name, ours in self.settings.items():
            if name != "memory" and theirs.get(name) != ours:
                raise SettingsError(f"cannot merge models that differ in the setting {name!r}")
        if other is self or theirs.get("half_life"):  # Merging rescales a model that forgets.
            other = other.clone(include_attributes=True)
        with self._changing, self._using, other._changing:
            self._settle()
            other._settle()
            numbers = self._number_all(other._classes.labels)
            self._merge(other, numbers)
            self._ledger.absorb(other._ledger, numbers, self._clock - other._clock)
            self._classes.totals[:OWN, numbers] += other._classes.totals[:OWN]
            self._watch.add(other._watch.names)
            self.evicted += other.evicted

    def _features_of(self, message: Any) -> Features:
        return self._reader.features(packing.alone(self._reader.pack_one(message)))

    def _predict(self, view: View, features: Features, out: Array, known: Array) -> None:
        if view.classes:
            self._score(view.terms, features, out, known)
            to_probabilities(out, view.log_prior)
