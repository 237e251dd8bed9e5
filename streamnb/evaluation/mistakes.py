"""The worst mistakes of a stream, each explained by the model as it was when it made it."""

import heapq
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from streamnb.evaluation.metrics import Judged
from streamnb.evaluation.revealing import Examples, Pupil
from streamnb.explanation import Explanation
from streamnb.statistics.classes import Label

_EVIDENCE = 8
EXCERPT = 500  # Characters kept of a message.


class Mistake(NamedTuple):
    number: int  # Among the examples scored, from 1.
    id: str | None
    excerpt: str
    label: Label
    chance: float  # That the model gave to the label.
    verdict: Label
    confidence: float
    why: Explanation  # For the label, against the verdict.


class Mistakes:
    """Keeps those that gave the least probability to the true label, if that class was known.

    A batch shows its mistakes only once the model has learned it. So a twin of the model follows
    one batch behind, and stops before each mistake to explain it.
    """

    def __init__(self, limit: int, twin: Pupil) -> None:
        self.twin = twin
        self._limit = limit
        self._heap: list[tuple[float, int, Mistake]] = []  # The mildest comes first.
        self.restart()

    def restart(self) -> None:
        self._heap.clear()
        self._examples = 0
        self._known = set(self.twin.model.classes)

    @property
    def worst(self) -> list[Mistake]:
        return [mistake for *_, mistake in sorted(self._heap, reverse=True)]

    def add(
        self,
        examples: Examples,
        ids: Sequence[str | None],
        judged: Judged,
        classes: Sequence[Label],
        learning: bool,
    ) -> None:
        done = 0
        for row in self._candidates(judged, classes):
            if learning and row > done:
                self.twin.study(examples.part(slice(done, row)))
                done = row
            message, label = examples.messages[row], examples.labels[row]
            verdict, number = judged.verdict[row], self._examples + row + 1
            chance, confidence = judged.chances[row, [judged.truth[row], verdict]].tolist()
            why = self.twin.model.explain_one(message, label, _EVIDENCE)
            quoted = number, ids[row], _excerpt(message)
            mistake = Mistake(*quoted, label, chance, classes[verdict], confidence, why)
            keep = heapq.heappush if len(self._heap) < self._limit else heapq.heappushpop
            keep(self._heap, (-chance, -number, mistake))
        if learning:
            self.twin.study(examples.part(slice(done, None)))
        self._examples += len(ids)

    def _candidates(self, judged: Judged, classes: Sequence[Label]) -> list[int]:
        chances, truth, verdict = judged
        rows, possible = np.arange(len(truth)), chances[:, : len(classes)] > 0
        known_from = np.where(possible.any(axis=0), possible.argmax(axis=0), len(rows))
        known_from[[label in self._known for label in classes]] = 0
        self._known.update(itertools.compress(classes, known_from < len(rows)))
        bar = -self._heap[0][0] if len(self._heap) == self._limit else np.inf
        given = chances[rows, truth]
        found = np.flatnonzero((verdict != truth) & (rows >= known_from[truth]) & (given < bar))
        return sorted(found[np.argsort(given[found], kind="stable")[: self._limit]].tolist())


def _excerpt(message: Any) -> str:
    """A dict's text comes first, so that the spans of evidence still point into it."""
    if isinstance(message, dict):
        fields = [f"{k}={v}" for k, v in message.items() if k != "text" and v is not None]
        text = [] if message.get("text") is None else [str(message["text"])]
        message = "\n".join([*text, ", ".join(fields)])
    whole = str(message)
    return whole if len(whole) <= EXCERPT else whole[:EXCERPT] + "…"
