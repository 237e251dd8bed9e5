"""One pass over a stream that scores one model, or several side by side."""

import functools
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from streamnb.decisions import LossTable
from streamnb.errors import InputError, SettingsError
from streamnb.evaluation.entrant import Entrant
from streamnb.evaluation.metrics import Metrics
from streamnb.evaluation.ranking import Array
from streamnb.evaluation.repeats import Repeats
from streamnb.evaluation.revealing import Examples, Revealing
from streamnb.features.reader import as_list
from streamnb.models.arguments import checked_weights
from streamnb.models.base import Model
from streamnb.statistics.classes import Classes, Label

_MAX_SCORES = 1 << 20  # Bounds the probabilities in memory at once, however many classes.


class Evaluation:
    """Predicts each message and then learns it, so that every score is of an unlearned label.

    Parameters
    ----------
    models
        A model, or several by name. They learn from what is added.
    positive
        The class to set against the rest, for ROC area and recall at a false positive rate.
    losses
        A loss table, for the mean loss of its actions.
    delay
        How many more messages are predicted before a label arrives.
    reveal
        The share of labels that the models see, picked at random from `seed`.
    uncertain
        Whether to reveal the labels that a model is least sure of instead.
    mistakes
        How many of the worst mistakes to explain. Any at all doubles time and memory.

    Examples
    --------
    >>> from streamnb import Classifier
    >>> evaluation = Evaluation(Classifier())
    >>> evaluation.add(["Win a prize", "Lunch?"], ["spam", "ham"])
    >>> evaluation.test(["A prize", "Lunch at noon"], ["spam", "ham"])
    >>> evaluation.summary()["accuracy"]
    1.0

    """

    def __init__(
        self,
        models: Model | Mapping[str, Model],
        *,
        positive: Label | None = None,
        losses: LossTable | None = None,
        delay: int = 0,
        reveal: float = 1.0,
        uncertain: bool = False,
        seed: int = 0,
        mistakes: int = 0,
    ) -> None:
        named = models if isinstance(models, Mapping) else {type(models).__name__: models}
        self.revealing = Revealing(delay, reveal, uncertain, seed)
        self.testing = False
        self.left_out = {"same_id": 0, "retractions": 0}
        self._repeated = 0
        self._models = list(named.values())
        self._new_metrics = functools.partial(Metrics, positive, losses)
        self.entrants = {
            name: Entrant(model, self.revealing, self._new_metrics(), mistakes)
            for name, model in named.items()
        }
        allowed = [labels for model in self._models for labels in (model.labels, model.priors)]
        self._classes = Classes(0, *allowed)
        self._classes.number_all([label for model in self._models for label in model.classes])
        self._by_id, self._by_content = Repeats(), Repeats()

    def respell(self, labels: Sequence[str | None]) -> Sequence[str | None]:
        """Labels as people type them, spelled as the classes that they mean."""
        return self._classes.respell(labels)

    def add(
        self, X: Any, y: Iterable[Any], w: Any = None, ids: Iterable[Any] | None = None
    ) -> None:
        """Predict and then learn each message, in order. One bad message refuses them all.

        A message that came before with the same id is left out, as is one whose label is None.
        """
        if self.testing:
            raise SettingsError("the test has begun; add all messages to learn before it")
        self._score(X, y, w, ids)

    def test(self, X: Any, y: Iterable[Any], ids: Iterable[Any] | None = None) -> None:
        """Predict without learning. From now on the scores are those of these messages alone."""
        if not self.testing:
            self.testing, self._repeated, self._by_id = True, 0, Repeats()
            for entrant in self.entrants.values():
                entrant.begin_test(self._new_metrics())
        self._score(X, y, None, ids)

    def _score(self, X: Any, y: Iterable[Any], w: Any, ids: Iterable[Any] | None) -> None:
        messages = as_list(X.to_dict("records") if hasattr(X, "columns") else X, "messages")
        labels, count = as_list(y, "labels"), len(messages)
        names = [None] * count if ids is None else as_list(ids, "ids")
        if not count == len(labels) == len(names):
            raise InputError(f"there must be one label, and any id, for each of {count} messages")
        if not set(map(type, names)) <= {str, type(None)}:
            names = [None if name is None else str(name) for name in names]
        weights = checked_weights(w, count)
        # Every model checks the batch before any of them learns it.
        batch, *_ = [model.check_many(messages) for model in self._models]
        labeled = np.array([label is not None for label in labels], bool)
        numbers = np.zeros(count, np.int64)
        numbers[labeled] = self._classes.number_all(list(itertools.compress(labels, labeled)))

        again = self._by_id.find(batch, _only(names, labeled))
        kept = labeled & ~again
        repeated = self._by_content.find(batch, _only([""] * count, kept))[kept]
        self.left_out["same_id"] += int(again.sum())
        self.left_out["retractions"] += int((~labeled).sum())
        self._repeated += int(repeated.sum())
        if not kept.all():
            messages, names = (list(itertools.compress(c, kept)) for c in (messages, names))
        spelled = np.array(self._classes.labels, object)[numbers[kept]].tolist()
        examples = Examples(messages, spelled, weights[kept])
        size = _MAX_SCORES // max(len(self._classes.labels), 64)
        for start in range(0, len(messages), size):
            at = slice(start, start + size)
            for entrant in self.entrants.values():
                entrant.score(examples.part(at), names[at], repeated[at], not self.testing)

    def summaries(self) -> dict[str, dict[str, Any]]:
        """The figures of each model."""
        return {name: self._summary(entrant) for name, entrant in self.entrants.items()}

    def summary(self) -> dict[str, Any]:
        """The figures of the one model, or those of several under "models"."""
        summaries = self.summaries()
        return {"models": summaries} if len(summaries) > 1 else summaries.popitem()[1]

    def _summary(self, entrant: Entrant) -> dict[str, Any]:
        if not entrant.metrics.examples:
            raise InputError("there were no records to evaluate")
        figures = entrant.metrics.summary()
        hits = round(figures["accuracy"] * figures["examples"]) - entrant.hits_on_repeats
        new = figures["examples"] - self._repeated
        classes = figures.pop("classes")
        return figures | {
            "labels_learned": entrant.pupil.learned,
            "repeated_messages": self._repeated,
            "accuracy_without_repeats": hits / new if new else None,
            "left_out": dict(self.left_out),
            "classes": classes,
        }

    def write_report(
        self, path: str | os.PathLike[str], title: str = "Evaluation", notes: Sequence[str] = ()
    ) -> None:
        """Write one self-contained HTML page. It quotes the messages of the worst mistakes."""
        from streamnb.evaluation.report.page import render

        Path(path).write_text(render(self, title, notes), "utf-8", "replace")


def _only(ids: Sequence[str | None], wanted: Array) -> Sequence[str | None]:
    return ids if wanted.all() else [i if w else None for i, w in zip(ids, wanted, strict=True)]
