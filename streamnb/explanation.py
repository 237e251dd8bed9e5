"""Readable evidence for a verdict."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from streamnb.features import keys
from streamnb.jit import Array
from streamnb.statistics.classes import Label

_NEGLIGIBLE = 1e-9
_LONGEST_NAME = 100


class Evidence(TypedDict):
    feature: str
    contribution: float  # Positive for the label, negative for its rival.
    field: NotRequired[str]
    span: NotRequired[tuple[int, int]]  # Where in the text, as indexes of characters.


class Explanation(TypedDict):
    """`score`, the log odds of `label` against its rival, is prior + contributions + rest."""

    label: Label | None
    probability: float | None
    against: Label | None
    score: float
    prior: float
    evidence: list[Evidence]
    rest: float


class Verdict(NamedTuple):
    labels: Sequence[Label]
    scores: Array
    chosen: int
    rival: int
    prior: float


def undecided(classes: Sequence[Label]) -> Explanation:
    """With fewer than two classes there is nothing to weigh."""
    label, probability = (classes[0], 1.0) if classes else (None, None)
    return Explanation(
        label=label, probability=probability, against=None, score=0, prior=0, evidence=[], rest=0
    )


def describe(
    verdict: Verdict, message: Any, found: Array, spans: Array, parts: Array, limit: int | None
) -> Explanation:
    labels, scores, chosen, rival, prior = verdict
    score = float(scores[chosen] - scores[rival])
    totals = _by_source(found, spans, parts)
    # Only BernoulliNB has evidence that no feature of the message accounts for.
    totals[None] = float(score - prior - parts.sum())
    ranked = sorted(totals.items(), key=lambda item: -abs(item[1]))
    ranked = [item for item in ranked if abs(item[1]) > _NEGLIGIBLE * max(1, abs(score))]
    namer = _Namer(message)
    odds = np.exp(scores - scores.max())
    return Explanation(
        label=labels[chosen],
        probability=float(odds[chosen] / odds.sum()),
        against=labels[rival],
        score=score,
        prior=float(prior),
        evidence=[namer.evidence(source, part) for source, part in ranked[:limit]],
        rest=0.0 if limit is None else sum((part for _, part in ranked[limit:]), 0.0),
    )


Source = tuple[int, int, int]  # A field, and a first and last byte or token, or -1 for all of it.


def _by_source(found: Array, spans: Array, parts: Array) -> dict[Source | None, float]:
    """Sum the features of one word, such as its prefix, and the bins of one number."""
    totals: dict[Source | None, float] = {}
    word = None
    kinds = keys.kinds_of(found).tolist()
    for kind, source, part in zip(kinds, map(tuple, spans.tolist()), parts.tolist(), strict=True):
        if kind == keys.WORD:
            word = source
        owner = word if kind == keys.PREFIX and word and word[:2] == source[:2] else source
        totals[owner] = totals.get(owner, 0.0) + part
    return totals


class _Namer:
    def __init__(self, message: Any) -> None:
        self._fields = list(message.items()) if isinstance(message, dict) else [(None, message)]
        self._places: dict[int, Array] = {}

    def evidence(self, source: Source | None, contribution: float) -> Evidence:
        if source is None:
            return Evidence(feature="(absent features)", contribution=contribution)
        field, first, last = source
        name, value = self._fields[field]
        found = Evidence(feature=f"{name}={value}", contribution=contribution)
        if name is not None:
            found["field"] = str(name)
        if isinstance(value, list):
            found["feature"] = " ".join(value[first : last + 1])
        elif first >= 0:
            start, stop = found["span"] = self._span(field, *sorted((first, last)))
            found["feature"] = value[start:stop]
        found["feature"] = found["feature"][:_LONGEST_NAME]
        return found

    def _span(self, field: int, first: int, last: int) -> tuple[int, int]:
        text = self._fields[field][1]
        if text.isascii():
            return first, last + 1
        if field not in self._places:  # How many characters have begun at each byte.
            self._places[field] = np.cumsum(np.frombuffer(text.encode(), np.uint8) >> 6 != 2)
        stop = int(self._places[field][last])
        while stop < len(text) and unicodedata.category(text[stop]).startswith("M"):
            stop += 1
        return int(self._places[field][first]) - 1, stop
