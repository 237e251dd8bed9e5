"""Labeled records into a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from streamnb.errors import InputError
from streamnb.models.base import Model
from streamnb.models.correctable import Outcome, Receipt

from ..records import Example, Rejection, as_string
from .parts import in_parts, messages_of

_OUTCOME_WORDS = {
    Outcome.REPEATED: "repeated",
    Outcome.CHANGED: "changed",
    Outcome.RETRACTED: "retracted",
    Outcome.OUTRANKED: "outranked by a person's",
    Outcome.UNKNOWN: "retracted but unknown",
}


class Lesson(NamedTuple):
    rejected: list[Rejection]
    receipts: list[Receipt]

    @property
    def outcomes(self) -> Counter[Outcome]:
        found: Counter[Outcome] = Counter()
        for receipt in self.receipts:
            found.update(dict(zip(Outcome, np.bincount(receipt.outcomes).tolist(), strict=False)))
        return +found


def describe_outcomes(outcomes: Mapping[Outcome, int]) -> str:
    """The labels that were not simply new, as in "2 repeated, 1 changed"."""
    found = [(outcomes.get(outcome), words) for outcome, words in _OUTCOME_WORDS.items()]
    return ", ".join(f"{count:,} {words}" for count, words in found if count)


def columns_of(
    model: Model, examples: Sequence[Example]
) -> tuple[list[Any], Sequence[Any], list[float]]:
    """Messages, labels and weights. A retraction has no label."""
    labels = [None if example.retract else example.label for example in examples]
    weights = [1.0 if example.weight is None else example.weight for example in examples]
    return messages_of(examples), model.respell(labels), weights


def teach(model: Model, examples: Sequence[Example], *, watch: bool = False) -> Lesson:
    """Apply the examples in order, except those that the model refuses."""

    def work(at: slice) -> Receipt:
        part = examples[at]
        messages, labels, weights = columns_of(model, part)
        automatic: Any = False
        if any(map(attrgetter("source"), part)):
            automatic = [str(example.source).lower() == "auto" for example in part]
        ids = [as_string(e.id) if type(e.id) is float else e.id for e in part]
        return model.label_many(messages, labels, ids, weights, automatic=automatic, watch=watch)

    lesson = Lesson([], [])
    for part, result in in_parts(model, len(examples), work):
        if isinstance(result, InputError):
            lesson.rejected.append((part.start, str(result)))
        else:
            lesson.receipts.append(result)
    return lesson
