"""Predictions by status and class, counted a batch at a time."""

import threading
from collections import Counter

import numpy as np

from streamnb.jit import Array
from streamnb.models.base import Scores
from streamnb.statistics.classes import Label, class_name

MAX_NAMED_CLASSES = 200
OTHER_CLASSES = "(other)"


class Tally:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._named: set[str] = set()
        self._counts: Counter[tuple[str, str, str]] = Counter()
        # Names are found only when asked for, or when the classes change. Until then each source
        # has two cells for each class: without evidence, and with.
        self._classes: list[Label] = []
        self._cells: dict[str, Array] = {}

    def add(self, source: str, scores: Scores, ready: bool) -> None:
        with self._lock:
            if not ready or not scores.classes:
                self._counts[source, "not_ready", ""] += len(scores.known)
                return
            if scores.classes != self._classes:
                self._name_cells()
                self._classes = scores.classes
            chosen = 2 * scores.probabilities.argmax(axis=1) + (scores.known > 0)
            cells = np.bincount(chosen, minlength=2 * len(self._classes))
            self._cells[source] = cells + self._cells.get(source, 0)

    def counts(self) -> dict[tuple[str, str, str], int]:
        """By source, status and class."""
        with self._lock:
            self._name_cells()
            return dict(self._counts)

    def _name_cells(self) -> None:
        for source, cells in self._cells.items():
            for cell in np.flatnonzero(cells).tolist():
                name = class_name(self._classes[cell // 2])
                if len(self._named) < MAX_NAMED_CLASSES:
                    self._named.add(name)
                name = name if name in self._named else OTHER_CLASSES
                self._counts[source, "ok" if cell % 2 else "no_evidence", name] += int(cells[cell])
        self._cells = {}
