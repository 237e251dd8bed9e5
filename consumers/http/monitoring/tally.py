"""Predictions by status and class, counted a batch at a time."""

import threading
from collections import Counter

import numpy as np

from streamnb.models.base import Scores
from streamnb.statistics.classes import class_name

MAX_NAMED_CLASSES = 200
OTHER_CLASSES = "(other)"


class Tally:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._named: set[str] = set()
        self._counts: Counter[tuple[str, str, str]] = Counter()

    def add(self, source: str, scores: Scores, ready: bool) -> None:
        with self._lock:
            if not ready or not scores.classes:
                self._counts[source, "not_ready", ""] += len(scores.known)
                return
            cells = np.bincount(2 * scores.probabilities.argmax(axis=1) + (scores.known > 0))
            for cell in np.flatnonzero(cells).tolist():
                name = class_name(scores.classes[cell // 2])
                if len(self._named) < MAX_NAMED_CLASSES:
                    self._named.add(name)
                name = name if name in self._named else OTHER_CLASSES
                self._counts[source, "ok" if cell % 2 else "no_evidence", name] += int(cells[cell])

    def counts(self) -> dict[tuple[str, str, str], int]:
        """By source, status and class."""
        with self._lock:
            return dict(self._counts)
