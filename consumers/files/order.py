"""Notices records that are sorted by class, and shuffles records in constant memory."""

import operator
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any

import numpy as np

from streamnb.spelling import folded

from ..records import as_string
from .reading import FileBatch, joined
from .spool import Spool

WINDOW_BYTES = 8 << 20
_WINDOWS_IN_MEMORY = 2
_RECORD_BYTES, _FEATURE_BYTES = 250, 60  # Beside the text.
_PILE_BITS = 5
_ENOUGH_CHANGES = 7  # Fewer missing changes than this can be chance.

_label, _text, _features = map(operator.attrgetter, ("label", "text", "features"))


class Runs:
    """Compares how often the label changes with how often it would in a random order."""

    def __init__(self) -> None:
        self.count = self._changes = 0
        self._labels: Counter[str] = Counter()
        self._last: list[str] = []

    def add(self, batch: FileBatch) -> "Runs":
        labels = list(filter(None, map(_label, batch.records)))
        spellings = {label: folded(label) for label in set(labels)}
        if list(spellings) != list(spellings.values()):
            labels = list(map(spellings.__getitem__, labels))
        self.count += len(labels)
        self._labels.update(labels)
        labels = self._last + labels
        self._changes += sum(map(operator.ne, labels, labels[1:]))
        self._last = labels[-1:]
        return self

    @property
    def _expected(self) -> float:
        return self.count - sum(n * n for n in self._labels.values()) / max(self.count, 1)

    @property
    def are_sorted(self) -> bool:
        """Bursty real mail keeps a third of the changes. Sorting leaves about one a class."""
        few = max(self._expected / 10, min(2 * len(self._labels), self._expected / 2))
        return self._changes <= few and self._expected - self._changes >= _ENOUGH_CHANGES

    @property
    def are_mixed(self) -> bool:
        return self._changes >= _ENOUGH_CHANGES and not self.are_sorted


def _size(batch: FileBatch) -> int:
    text = sum(map(len, filter(None, map(_text, batch.records))))
    features = sum(map(len, filter(None, map(_features, batch.records))))
    return text + _FEATURE_BYTES * features + _RECORD_BYTES * len(batch.records)


def _windows(batches: Iterable[FileBatch]) -> Iterator[FileBatch]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += _size(batch)
        if size >= WINDOW_BYTES:
            yield joined(held)
            held, size = [], 0
    if size:
        yield joined(held)


def unsorted(batches: Iterable[FileBatch], on_sorted: Callable[[], None]) -> Iterator[FileBatch]:
    """The records in their order, unless that is by class.

    From the first window that is not plainly mixed, records wait on disk until all are seen.
    """
    windows, passed = _windows(batches), 0
    for window in windows:
        if (runs := Runs().add(window)).are_mixed:
            passed += runs.count
            yield window
            continue
        with closing(Spool[FileBatch]()) as spool:
            for later in windows:
                runs.add(later)
                spool.add(later)
            rest: Iterator[FileBatch] = chain([window], spool)
            if runs.are_sorted and 10 * runs.count > passed:  # A short tail is only a burst.
                on_sorted()
                rest = shuffled(rest)
            yield from rest


Keyed = tuple[Any, FileBatch]  # With a random number for each record.


def shuffled(batches: Iterable[FileBatch]) -> Iterator[FileBatch]:
    """Always the same order for the same records. Those that share an id keep their order."""
    return _by_key(_keyed(_windows(batches)), 64)


def _keyed(windows: Iterable[FileBatch]) -> Iterator[Keyed]:
    first = 1 << 32
    for window in windows:
        seeds = [
            number if record.id is None else zlib.crc32(as_string(record.id).encode())
            for number, record in enumerate(window.records, first)
        ]
        first += len(seeds)
        keys = np.array(seeds, np.uint64)
        for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # SplitMix64's
            keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(factor)
        yield keys, window


def _taken(batch: FileBatch, places: Any) -> FileBatch:
    names, lines, records = (list[Any](map(p.__getitem__, places.tolist())) for p in batch[:3])
    return FileBatch(names, lines, records)


def _by_key(parts: Iterator[Keyed], bits: int) -> Iterator[FileBatch]:
    """A stable sort. What is too large is dealt into piles on disk by its next few bits."""
    held, size = [], 0
    while size <= _WINDOWS_IN_MEMORY * WINDOW_BYTES and (taken := list(islice(parts, 1))):
        held += taken
        size += _size(taken[0][1])
    if size <= _WINDOWS_IN_MEMORY * WINDOW_BYTES:
        if held:
            keys = np.concatenate([keys for keys, _ in held])
            yield _taken(joined([batch for _, batch in held]), np.argsort(keys, kind="stable"))
        return
    parts, held = chain(iter(held), parts), []
    if bits < _PILE_BITS:  # They all share one id.
        yield from (batch for _, batch in parts)
        return
    bits -= _PILE_BITS
    with ExitStack() as stack:
        piles = [stack.enter_context(closing(Spool[Keyed]())) for _ in range(1 << _PILE_BITS)]
        for keys, batch in parts:
            digits = (keys >> np.uint64(bits)) % np.uint64(len(piles))
            for digit in np.unique(digits):
                places = np.flatnonzero(digits == digit)
                piles[digit].add((keys[places], _taken(batch, places)))
        for pile in piles:
            yield from _by_key(iter(pile), bits)
