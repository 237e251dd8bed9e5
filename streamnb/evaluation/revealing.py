"""Which labels a model gets to see, and when."""

import collections
import heapq
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from streamnb.asking import Asker
from streamnb.errors import SettingsError
from streamnb.evaluation.ranking import Array
from streamnb.models.base import Model
from streamnb.statistics.classes import Label


class Examples(NamedTuple):
    messages: Sequence[Any]
    labels: Sequence[Label]
    weights: Array

    def part(self, at: slice) -> "Examples":
        return Examples(self.messages[at], self.labels[at], self.weights[at])


@dataclass(frozen=True)
class Revealing:
    delay: int = 0  # How many more messages are predicted before a label arrives.
    share: float = 1.0
    uncertain: bool = False  # Whether the share is the least sure messages, or random ones.
    seed: int = 0

    def __post_init__(self) -> None:
        if self.delay < 0:
            raise SettingsError("the delay is a number of messages, 0 or more")
        if not 0 < self.share <= 1:
            raise SettingsError("the share to reveal must be above 0 and at most 1, such as 0.2")
        if self.uncertain and self.share == 1:
            raise SettingsError("say what share of uncertain labels to reveal, such as 0.2")


class Pupil:
    """A model that predicts each message, and learns the labels that are revealed to it.

    Where a stream is cut into calls makes no difference.
    """

    def __init__(self, model: Model, revealing: Revealing) -> None:
        self.model = model
        self.learned = 0
        self._revealing = revealing
        self._random = random.Random(revealing.seed)
        self._asker = Asker(revealing.share) if revealing.uncertain else None
        self._paced = 0
        self._on_the_way: collections.deque[tuple[Any, Label, float] | None] = collections.deque()

    def study(self, examples: Examples) -> tuple[list[Label], Array]:
        """Classes, and each message's probabilities before its own label was known."""
        if self._revealing.share == 1 and not self._revealing.delay:
            self.learned += len(examples.labels)
            probabilities = self.model.predict_then_learn_many(*examples)
            return self.model.classes, probabilities
        classes = list(dict.fromkeys([*self.model.classes, *self._coming(examples)]))
        columns = {label: column for column, label in enumerate(classes)}
        probabilities = np.zeros((len(examples.labels), len(classes)))
        weights = examples.weights.tolist()
        rows = zip(probabilities, examples.messages, examples.labels, weights, strict=True)
        for row, message, label, weight in rows:
            chances = self.model.predict_proba_one(message)
            row[[columns[known] for known in chances]] = list(chances.values())
            self._on_the_way.append((message, label, weight) if self._reveals(chances) else None)
            if len(self._on_the_way) > self._revealing.delay:
                self._learn_next()
        return classes, probabilities

    def catch_up(self) -> None:
        """Learn the labels that are still on their way."""
        while self._on_the_way:
            self._learn_next()

    def _coming(self, examples: Examples) -> list[Label]:
        due = zip(self._on_the_way, examples.labels, strict=False)
        return [*(waiting[1] for waiting, _ in due if waiting), *examples.labels]

    def _reveals(self, chances: dict[Label, float]) -> bool:
        if self._asker is None:
            return self._random.random() < self._revealing.share
        if len(chances) > 1:
            return self._asker.ask(*heapq.nlargest(2, chances.values()))
        # A model that knows one class is sure of everything, so it asks at an even pace.
        self._paced += 1
        return (self._paced - 1) % round(1 / self._revealing.share) == 0

    def _learn_next(self) -> None:
        if example := self._on_the_way.popleft():
            self.model.learn_one(*example)
            self.learned += 1
