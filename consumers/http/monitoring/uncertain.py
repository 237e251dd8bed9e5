"""The recent messages that the model was least sure of, held in memory for the page."""

import hashlib
import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from streamnb.models.base import Scores
from streamnb.statistics.classes import class_name

from ...pipeline.predicting import ranked
from ...records import Record
from ...worker.timer import Allowance

CAPACITY = 30
MAX_MARGIN = 0.8  # Between the two likeliest classes: 90% against 10% is sure enough.
# A message gives way to a surer one that came this much later, for each unit of margin.
_AGEING_SECONDS = 600
SEARCHED_PER_SECOND = 10_000  # Beyond this many messages, a sample fills the list as well.
_MAX_BYTES = 256 << 10
_EXCERPT_CHARACTERS = 400


class _Entry(NamedTuple):
    rank: float  # The lowest is shown first.
    record: bytes
    summary: dict[str, Any]


def _key(record: Record) -> str:
    content = msgspec.json.encode([record.text, record.features], order="sorted")
    return hashlib.sha256(content).hexdigest()[:16]


class Uncertain:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[str, _Entry] = {}  # By rank. Replaced whole, so readers need no lock.
        self._bar = np.inf  # The rank to beat.
        # Taking a message costs far more than predicting it did, so a listful a second.
        self._takes = Allowance(CAPACITY)
        self._searches = Allowance(SEARCHED_PER_SECOND)

    def offer(
        self, records: Sequence[Record], origins: Sequence[str], scores: Scores, ready: bool
    ) -> None:
        if self._searches.left() < len(records) or not (takes := self._takes.left()):
            return
        self._searches.spend(len(records))
        chances, age = scores.probabilities, time.monotonic() / _AGEING_SECONDS
        margins = np.zeros(len(records))
        if ready and chances.shape[1] == 2:
            margins = np.abs(chances[:, 0] - chances[:, 1])
        elif ready and chances.shape[1] > 2:
            second, first = np.partition(chances, -2, axis=1)[:, -2:].T
            margins = first - second
        # A twentieth better than the bar, or a stream of equal margins would churn the list.
        rows = np.flatnonzero(margins < min(MAX_MARGIN, self._bar + age - 0.05))
        if not len(rows):
            return
        rows, new = rows[np.argsort(margins[rows], kind="stable")[:takes]], {}
        self._takes.spend(len(rows))
        for row in rows.tolist():
            record = records[row]
            if record.id is None:
                record = Record(origins[row], record.text, record.features)
            if len(encoded := msgspec.json.encode(record)) <= _MAX_BYTES:
                summary = _summary(record, scores, row if ready else None)
                new[summary["key"]] = _Entry(margins[row] - age, encoded, summary)
        with self._lock:
            self._keep(self._entries | new)

    def forget(self, records: Iterable[Record]) -> None:
        if self._entries:
            keys = set(map(_key, records))
            with self._lock:
                self._keep({k: entry for k, entry in self._entries.items() if k not in keys})

    def summaries(self) -> list[dict[str, Any]]:
        return [entry.summary for entry in self._entries.values()]

    def record(self, key: str) -> bytes | None:
        entry = self._entries.get(key)
        return entry.record if entry else None

    def _keep(self, entries: dict[str, _Entry]) -> None:
        kept = sorted(entries.items(), key=lambda item: item[1].rank)[:CAPACITY]
        self._entries = dict(kept)
        self._bar = kept[-1][1].rank if len(kept) == CAPACITY else np.inf


def _summary(record: Record, scores: Scores, row: int | None) -> dict[str, Any]:
    features = msgspec.json.encode(record.features).decode() if record.features else None
    text = "\n".join(filter(None, [record.text, features]))
    likeliest = []
    if row is not None:
        chances = scores.probabilities[row]
        order = ranked(chances[None])[:, 0].tolist()
        likeliest = [(class_name(scores.classes[each]), float(chances[each])) for each in order]
    return {
        "key": _key(record),
        "excerpt": text[:_EXCERPT_CHARACTERS],
        "is_cut": len(text) > _EXCERPT_CHARACTERS,
        "likeliest": likeliest,
    }
