"""The base of every model, with the verbs that ask it something."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from streamnb import explanation
from streamnb.errors import InputError
from streamnb.features.batch import Batch
from streamnb.features.extraction import Features
from streamnb.jit import Array
from streamnb.models.arguments import label_array, like
from streamnb.models.correctable import CorrectableModel
from streamnb.models.state import View
from streamnb.statistics.classes import Label, class_name

if TYPE_CHECKING:
    from streamnb.decisions import LossTable


class Scores(NamedTuple):
    classes: list[Label]
    probabilities: Array  # (messages, classes)
    known: Array  # How many of each message's features the model knows.


class Model(CorrectableModel):
    """A variant supplies its maths, and keeps each argument under its own name."""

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

    def check_many(self, X: Any) -> Batch:
        """Raise `InputError` if the model would refuse any of these messages."""
        return self._reader.many(X)[0]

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
        if batch.columns is not None and view.classes and batch.size > 1 and not known.any():
            self._watch.no_column_is_known()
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
