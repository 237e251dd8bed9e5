"""The default model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.jit import Array
from streamnb.models import correction
from streamnb.models.base import Model
from streamnb.models.recipe import INITIAL_KNOBS, OWN_TOTALS, score_messages
from streamnb.settings import DEFAULT_MEMORY, names
from streamnb.statistics.classes import Label


class Classifier(Model):
    """Naive Bayes with a small learned correction, for text in any script and for tables.

    Parameters
    ----------
    text
        The keys of a dict that hold text. They share one vocabulary with plain strings.
    categorical
        The keys whose numbers name categories, such as postal codes.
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

    _OWN_TOTALS = OWN_TOTALS

    def __init__(
        self,
        *,
        text: str | Sequence[str] = ("text",),
        categorical: str | Sequence[str] = (),
        labels: Sequence[Label] | None = None,
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        super().__init__(Reader(names(text), names(categorical)), memory, labels)
        self.text = text
        self.categorical = categorical
        self._knobs = np.array(INITIAL_KNOBS)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"text": names(self.text), "categorical": names(self.categorical)}

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {"knobs": self._knobs}

    def _learn(self, features: Features, labels: Array, weights: Array, before: Array) -> None:
        totals, knobs = self._classes.totals, self._knobs
        self._fill(
            lambda first: correction.learn_messages(
                self._table.rows, totals, knobs, features, labels, weights, before, first
            )
        )

    def _score(self, features: Features, probabilities: Array, known: Array) -> None:
        rows, totals = self._table.rows, self._classes.totals
        score_messages(rows, totals, self._knobs, features, probabilities, known)
