"""The verbs that all models share."""

import abc
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from streamnb import explanation
from streamnb.errors import InputError, SettingsError
from streamnb.features import packing
from streamnb.features.batch import Batch
from streamnb.features.extraction import Features
from streamnb.features.reader import as_list
from streamnb.jit import Array
from streamnb.models.arguments import checked_weights, label_array, like
from streamnb.models.state import ModelState, View
from streamnb.statistics.classes import LABELS, OWN, Label, class_name
from streamnb.statistics.maths import to_probabilities

if TYPE_CHECKING:
    from streamnb.decisions import LossTable

log = logging.getLogger("streamnb")


class Scores(NamedTuple):
    classes: list[Label]
    probabilities: Array  # (messages, classes)
    known: Array  # How many of each message's features the model knows.


class Model(ModelState):
    """A variant supplies its maths, and keeps each argument under its own name."""

    _WAITING_BYTES: ClassVar[int] = 32 << 10

    @abc.abstractmethod
    def _score(self, terms: Any, features: Features, out: Array, known: Array) -> None:
        """Write log likelihoods and known features into zeroed arrays. Threads may overlap."""

    @abc.abstractmethod
    def _unlearn(self, features: Features, label: int, weight: float) -> None:
        """Take one message out of the statistics and the class totals."""

    @abc.abstractmethod
    def _merge(self, other: Any, numbers: Array) -> None:
        """Add another model's statistics. `numbers` maps its classes to ours."""

    def _declare(self, columns: Array) -> None:
        """Note the columns of a matrix that is about to be learned."""

    def learn_one(self, x: Any, y: Any, w: float = 1.0) -> None:
        """Learn that message `x`, a string or a dict, has label `y`, with weight `w`."""
        message = self._reader.normal(x)
        data = self._reader.pack_one(message)
        weight = 1.0 if w == 1 else float(checked_weights(w, 1)[0])
        with self._changing:
            number = self._classes.number(y)
            if number is None:
                number = int(self._number_all((y,))[0])
            if not self._watch.is_routine(message):
                self._watch.learn((message,))
            self._waiting.append((data, number, weight))
            self._waiting_bytes += len(data)
        if self._waiting_bytes > self._WAITING_BYTES:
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
            return self._classes.number_all(labels)

    def unlearn_one(self, x: Any, y: Any, w: float = 1.0) -> None:
        """Take back `learn_one(x, y, w)`. No count goes below zero."""
        features = self._features_of(self._reader.normal(x))
        weight = float(checked_weights(w, 1)[0])
        with self._changing, self._using:
            self._settle()
            number = self._classes.number(y)
            if number is None or not self._classes.totals[LABELS, number]:
                log.warning("There is nothing to unlearn for label %r.", y)
            elif weight:
                self._cached_view = None
                self._unlearn(features, number, weight)

    def merge(self, other: Self) -> None:
        """Add what another model with the same settings has learned."""
        theirs = getattr(other, "settings", {})
        for name, ours in self.settings.items():
            if name != "memory" and theirs.get(name) != ours:
                raise SettingsError(f"cannot merge models that differ in the setting {name!r}")
        other = other.clone(include_attributes=True) if other is self else other
        with self._changing, self._using, other._changing:
            self._settle()
            other._settle()
            numbers = self._number_all(other._classes.labels)
            self._merge(other, numbers)
            self._classes.totals[:OWN, numbers] += other._classes.totals[:OWN]
            self._watch.add(other._watch.names)
            self.evicted += other.evicted

    def _features_of(self, message: Any) -> Features:
        return self._reader.features(packing.join((self._reader.pack_one(message),)))

    def _predict(self, view: View, features: Features, out: Array, known: Array) -> None:
        if view.classes:
            self._score(view.terms, features, out, known)
            to_probabilities(out, view.log_prior)

    def predict_proba_one(self, x: Any, **kwargs: Any) -> dict[Any, float]:
        message = self._reader.normal(x)
        features = self._features_of(message)
        if not self._watch.is_routine(message):
            self._watch.predict((message,))
        self._settle()
        with self._using:
            view = self._view()
            out = np.zeros((1, len(view.log_prior)))
            self._predict(view, features, out, np.zeros(1, np.int64))
        return dict(zip(view.classes, out[0, view.live].tolist(), strict=True))

    def score_many(self, X: Any) -> Scores:
        batch, messages = self._reader.many(X)
        self._watch.predict(messages)
        self._settle()
        with self._using:
            view = self._view()
            out, known = np.zeros((batch.size, len(view.log_prior))), np.zeros(batch.size, np.int64)
            batch.in_parallel(
                lambda at, features: self._predict(view, features, out[at], known[at])
            )
        return Scores(view.classes[:], out[:, view.live], known)

    def predict_proba_many(self, X: Any) -> Any:
        """An array whose columns follow `classes`, or a DataFrame if `X` came from pandas."""
        classes, probabilities, _ = self.score_many(X)
        return like(X, probabilities, classes)

    def predict_many(self, X: Any) -> Any:
        """An array of labels, or a Series if `X` came from pandas."""
        return like(X, label_array(*self.score_many(X)[:2]))

    def decide_one(self, x: Any, losses: "LossTable") -> str | None:
        """The action of least risk, or None if the model is not ready or knows nothing in `x`."""
        classes, probabilities, known = self.score_many([x])
        return losses.decide_many(classes, probabilities)[0] if self.ready and known[0] else None

    def joint_log_likelihood(self, x: Any) -> dict[Label, float]:
        """The log of prior times likelihood for each class, before normalising."""
        features = self._features_of(self._reader.normal(x))
        self._settle()
        with self._using:
            view = self._view()
            scores = self._log_likelihoods(view, features)[0] + view.log_prior
        return dict(zip(view.classes, scores[view.live].tolist(), strict=True))

    def _log_likelihoods(self, view: View, features: Features) -> Array:
        out = np.zeros((len(features.ends) - 1, len(view.log_prior)))
        if view.classes:
            self._score(view.terms, features, out, np.zeros(len(out), np.int64))
        return out

    def explain_one(
        self, x: Any, label: Label | None = None, limit: int | None = None
    ) -> explanation.Explanation:
        """Why `x` gets its likeliest label, or `label`, and not the likeliest other one.

        The `limit` strongest contributions are listed, and `rest` is the sum of the others.
        """
        message = self._reader.normal(x)
        features, spans = self._reader.explained(message)
        self._settle()
        with self._using:
            view = self._view()
            if len(view.classes) < 2:
                return explanation.undecided(view.classes)
            scores = self._log_likelihoods(view, features)[0] + view.log_prior
            ranked = np.argsort(-scores, kind="stable").tolist()
            chosen = ranked[0] if label is None else self._classes.number(label)
            if chosen is None or scores[chosen] == -np.inf:
                raise InputError(f"the model has no class {class_name(label)!r}")
            rival = ranked[ranked[0] == chosen]
            parts, prior = self._split_score(view, features, chosen, rival)
        verdict = explanation.Verdict(self._classes.labels, scores, chosen, rival, prior)
        return explanation.describe(verdict, message, features.keys, spans, parts, limit)

    def _split_score(
        self, view: View, features: Features, label: int, rival: int
    ) -> tuple[Array, float]:
        """What each feature adds to the log odds of a label, and what the prior adds."""
        cuts = self._evidence_bounds(features)
        parts = np.zeros(len(features.keys))
        nothing = self._log_likelihoods(view, features._replace(ends=np.zeros(2, np.int64)))
        for start in range(0, len(cuts) - 1, 1024):
            ends = cuts[start : start + 1025]
            alone = self._log_likelihoods(view, features._replace(ends=ends)) - nothing
            parts[ends[:-1]] = alone[:, label] - alone[:, rival]
        return parts, view.log_prior[label] - view.log_prior[rival]

    def _evidence_bounds(self, features: Features) -> Array:
        """Where each run of features starts that can be scored alone, and then the end."""
        return np.arange(len(features.keys) + 1)
