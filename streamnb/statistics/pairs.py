"""How often each two values occurred together in one class."""

import numpy as np

from streamnb.errors import DamagedFileError
from streamnb.features.extraction import Features, widest
from streamnb.jit import Array, at, inline, kernel
from streamnb.statistics.maths import rounding
from streamnb.storage.container import Section


def cells_for(values: int) -> int:
    return (values + 1) * (values + 2) // 2


@inline
def row_start(slot: int) -> int:
    return slot * (slot + 1) >> 1


@inline
def slot_of(slots: Array, value: int) -> int:
    return int(slots[value]) if 0 <= value < len(slots) else 0


@kernel
def _add_messages(
    counts: Array, slots: Array, found: Features, messages: Array, weights: Array
) -> None:
    held = np.empty(widest(found.ends), np.int64)
    for number in messages:
        size = 0
        for feature in range(found.ends[number], found.ends[number + 1]):
            held[size] = slot_of(slots, found.keys[feature])
            size += held[size] > 0
        held[:size].sort()
        weight = weights[number]
        for high in range(size):
            row = counts[row_start(held[high]) :]
            for low in range(high):
                count = row[at(held[at(low)])] + weight
                row[at(held[at(low)])] = count if count > rounding(-weight) else 0.0


@kernel
def _add_pairs(counts: Array, other: Array, slots: Array) -> None:
    for high in range(len(slots)):
        for low in range(high):
            ours = row_start(max(slots[high], slots[low])) + min(slots[high], slots[low])
            counts[ours] += other[row_start(high + 1) + low + 1]


class Pairs:
    """A triangle of counts over the values that the class has met, so a new one only appends.

    `slots` gives each value's row in it. Slot 0 stands for all others, and holds zeros.
    """

    def __init__(self) -> None:
        self.values = np.zeros(0, np.int64)
        self.slots = np.zeros(0, np.int64)
        self.counts = np.zeros(1)

    @property
    def used(self) -> Array:
        return self.counts[: cells_for(len(self.values))]

    def lacking(self, values: Array) -> Array:
        """Those of the values that have no slot."""
        lacking = values >= len(self.slots)
        lacking[~lacking] = self.slots[values[~lacking]] == 0
        found: Array = values[lacking]
        return found

    def extend(self, values: Array) -> None:
        if len(values):
            self.slots = np.pad(self.slots, (0, max(values.max() + 1 - len(self.slots), 0)))
            self.slots[values] = len(self.values) + 1 + np.arange(len(values))
            self.values = np.append(self.values, values)
            if (cells := cells_for(len(self.values))) > len(self.counts):
                counts = np.zeros(cells + cells // 4)  # Takes no memory until it is written.
                counts[: len(self.counts)] = self.counts
                self.counts = counts

    def add(self, found: Features, messages: Array, weights: Array) -> None:
        _add_messages(self.counts, self.slots, found, messages, weights)

    def merge(self, other: "Pairs", numbers: Array) -> None:
        """Add pairs whose values, once mapped by `numbers`, all have slots."""
        _add_pairs(self.counts, other.counts, self.slots[numbers[other.values]])

    def restore(self, values: Section, counts: Section, features: int) -> None:
        stored = np.zeros(values.nbytes // 8, np.int64)
        values.read_into(stored)
        if counts.nbytes != 8 * cells_for(len(stored)) or (stored.view("u8") >= features).any():
            raise DamagedFileError("its pair tables are malformed")
        self.extend(stored)
        counts.read_into(self.used)
