"""The default model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from streamnb.features.buffers import BINNED
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.jit import Array
from streamnb.models.default import correction, scoring
from streamnb.models.sparse import SparseModel
from streamnb.models.state import View
from streamnb.models.stored import Sections
from streamnb.settings import DEFAULT_MEMORY, names
from streamnb.statistics.classes import LABELS, Label

_NO_PREDICTIONS = np.zeros((0, 0))


class Classifier(SparseModel):
    """Naive Bayes with a small learned correction, for text in any script and for tables.

    Parameters
    ----------
    text
        The keys of a dict that hold text. They share one vocabulary with plain strings.
    categorical
        The keys whose numbers name categories, such as postal codes.
    half_life
        The number of labels after which one counts half as much. By default nothing fades.
    priors
        The share of each label in the messages to predict, where it differs from training.
    labels
        The only labels to accept, which catches typos. By default any label starts a class.
    memory
        A ceiling on the model's size. At the ceiling the rarest features are evicted.

    Examples
    --------
    >>> model = Classifier()
    >>> model.learn_one("Win a prize", "spam")
    >>> model.learn_one({"text": "Lunch at noon?", "links": 0}, "ham")
    >>> model.predict_one("a prize")
    'spam'

    """

    _OWN_TOTALS = scoring.OWN_TOTALS
    _ENERGY_FADES = True

    def __init__(
        self,
        *,
        text: str | Sequence[str] = ("text",),
        categorical: str | Sequence[str] | None = None,
        half_life: int | None = None,
        priors: Mapping[Label, float] | None = None,
        labels: Sequence[Label] | None = None,
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        self.text, self.categorical = names(text), names(categorical)
        reader = Reader(BINNED, self.text, self.categorical)
        super().__init__(half_life, reader, priors, labels, memory)
        self._knobs = np.array(scoring.INITIAL_KNOBS)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"text": self.text, "categorical": self.categorical}

    def _learn(
        self,
        features: Features,
        labels: Array,
        weights: Array,
        before: Array = _NO_PREDICTIONS,
        correcting: bool = False,
    ) -> None:
        totals, knobs = self._classes.totals, self._knobs
        self._fill(
            lambda first: correction.learn_messages(
                self._table.rows,
                totals,
                knobs,
                features,
                labels,
                weights,
                before,
                correcting,
                first,
            )
        )

    def _relearn(self, features: Features, labels: Array, weights: Array) -> None:
        self._learn(features, labels, weights, correcting=True)

    def _watch_learning(
        self, features: Features, labels: Array, weights: Array, before: Array
    ) -> None:
        self._learn(features, labels, weights, before)

    def _predict_then_learn(
        self, features: Features, labels: Array, weights: Array, before: Array
    ) -> None:
        if self._priors is None:  # Learning scores each message anyway.
            self._learn(features, labels, weights, before)
        else:
            super()._predict_then_learn(features, labels, weights, before)

    def _log_prior(self, classes: list[Label], weights: Array) -> Array:
        """The scores already hold the learned prior, so only a fixed one shifts them."""
        if self._priors is None:
            return np.zeros(len(classes))
        shift: Array = super()._log_prior(classes, weights) - self._learned_log_prior(weights)
        return shift

    def _score(self, terms: None, features: Features, out: Array, known: Array) -> None:
        rows, totals = self._table.rows, self._classes.totals
        scoring.score_messages(rows, totals, self._knobs, features, out, known)

    def _split_score(
        self, view: View, features: Features, label: int, rival: int
    ) -> tuple[Array, float]:
        rows, totals = self._table.rows, self._classes.totals
        parts, bias = scoring.split_score(rows, totals, self._knobs, features, label, rival)
        return parts, bias + view.log_prior[label] - view.log_prior[rival]

    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        keys = features.keys[features.flat()]
        each_once = Features(keys, np.ones(len(keys)), np.array([0, len(keys)]))
        super()._unlearn(each_once, label, weight, clock)
        totals = self._classes.totals
        if totals[LABELS, label]:
            stored = weight * self._gain_at(clock)
            correction.step_back(self._table.rows, totals, self._knobs, features, label, stored)

    def _merge(self, other: Any, numbers: Array) -> None:
        """Counts and energies add, and corrections average by the weight learned."""
        super()._merge(other, numbers)
        share, totals, theirs = self._share_of(other), self._classes.totals, other._classes.totals
        totals[scoring.BIAS] *= 1 - share
        totals[scoring.BIAS, numbers] += theirs[scoring.BIAS] * share
        totals[scoring.BIAS_ENERGY, numbers] += theirs[scoring.BIAS_ENERGY]
        for trust in (scoring.COUNT_TRUST, scoring.CORRECTION_TRUST):
            self._knobs[trust] += (other._knobs[trust] - self._knobs[trust]) * share
            self._knobs[trust + scoring.ENERGY] += other._knobs[trust + scoring.ENERGY]

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {"knobs": self._knobs}

    def _restore(self, sections: Sections) -> None:
        super()._restore(sections)
        sections["knobs"].read_into(self._knobs)
