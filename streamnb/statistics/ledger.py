"""The ledger: the latest label of each recent message, so that it counts once and can change."""

from typing import NamedTuple

import numpy as np

from streamnb.errors import DamagedFileError
from streamnb.features import keys
from streamnb.jit import Array, at, inline, kernel, signed
from streamnb.jit.machine import prefetch
from streamnb.storage.container import Section

# What became of a label.
LEARNED, REPEATED, CHANGED, RETRACTED, OUTRANKED, UNKNOWN = range(6)

NO_LABEL = -1
MEMORY_SHARE = 1 / 6

_ENTRY = np.dtype([("key", "<u8"), ("weight", "<f8"), ("details", "<i8")])
_BYTES_PER_ENTRY = _ENTRY.itemsize + 8  # With two slots of the index.
_KEPT_SHARE = 0.75
_LABEL_BITS = 15
_LOOKAHEAD = 8


class Labels(NamedTuple):
    keys: Array  # Of the id and the content. 0 for a message without an id.
    classes: Array  # NO_LABEL retracts.
    weights: Array
    automatic: Array


class Verdicts(NamedTuple):
    """For each label, what to do, and the label that must first be taken back, if any."""

    outcomes: Array
    old_classes: Array
    old_weights: Array
    old_clocks: Array


@inline
def _slot(entries: Array, slots: Array, key: keys.Key, salt: int) -> int:
    slot = keys.place(key, salt, len(slots))
    while slots[at(slot)] and entries[at(slots[at(slot)] - 1)].key != key:
        slot = slot + 1 if slot + 1 < len(slots) else 0
    return slot


@kernel
def _index(entries: Array, slots: Array, salt: int) -> None:
    for number in range(len(entries)):
        prefetch(
            slots,
            keys.place(entries[min(number + _LOOKAHEAD, len(entries) - 1)].key, salt, len(slots)),
        )
        slots[_slot(entries, slots, entries[number].key, salt)] = number + 1


@kernel
def _judge(
    entries: Array, slots: Array, salt: int, labels: Labels, out: Verdicts, progress: Array
) -> None:
    """Judge labels until the entries are full. `progress` is the next label, the number of
    entries, the model's clock, and whether that runs."""
    number, used, clock, ticks = progress
    while number < len(labels.keys) and (used < len(entries) or not labels.keys[number]):
        prefetch(
            slots,
            keys.place(labels.keys[min(number + _LOOKAHEAD, len(out[0]) - 1)], salt, len(slots)),
        )
        key, label, weight = labels.keys[number], labels.classes[number], labels.weights[number]
        automatic, learned_at = signed(labels.automatic[number]), clock
        outcome, worth_noting = UNKNOWN if label == NO_LABEL else LEARNED, key != 0
        slot = _slot(entries, slots, key, salt) if key else 0
        if key and slots[slot]:
            old = entries[slots[slot] - 1]
            was_automatic, old_clock = old.details & 1, old.details >> (_LABEL_BITS + 1)
            old_label = ((old.details >> 1) & ((1 << _LABEL_BITS) - 1)) - 1
            same = old_label == label and (label == NO_LABEL or old.weight == weight)
            if automatic > was_automatic:
                outcome, worth_noting = REPEATED if same else OUTRANKED, False
            elif same:
                outcome, worth_noting, learned_at = REPEATED, was_automatic > automatic, old_clock
            elif old_label != NO_LABEL:
                outcome = RETRACTED if label == NO_LABEL else CHANGED
                out.old_classes[number], out.old_weights[number] = old_label, old.weight
                out.old_clocks[number] = old_clock
        if worth_noting:
            entries[used].key, entries[used].weight = key, weight
            entries[used].details = ((learned_at << _LABEL_BITS) + label + 1) << 1 | automatic
            used = slots[slot] = used + 1
        clock += ticks * (outcome in (LEARNED, CHANGED) and weight > 0)
        out.outcomes[number] = outcome
        number += 1
    progress[0], progress[1], progress[2] = number, used, clock


class Ledger:
    """Entries are only appended, and when they fill `memory` the oldest quarter goes."""

    def __init__(self, memory: float) -> None:
        self._limit = int(memory / _BYTES_PER_ENTRY) + 1
        self._used = 0
        self._entries = np.zeros(0, _ENTRY)
        self._slots = np.zeros(1, np.uint32)

    @property
    def horizon(self) -> int:
        """How many of the latest labels with ids are sure to be remembered."""
        return int(self._limit * _KEPT_SHARE)

    @property
    def entries(self) -> Array:
        return self._entries[: self._used]

    @property
    def nbytes(self) -> int:
        return self._used * _BYTES_PER_ENTRY

    def judge(self, labels: Labels, clock: int, ticks: bool = False) -> Verdicts:
        """Note labels that the model is about to take, in order."""
        size = len(labels.keys)
        out = Verdicts(*(np.zeros(size, kind) for kind in ("i1", "i8", "f8", "i8")))
        progress = np.array([0, self._used, clock, ticks])
        while True:
            _judge(self._entries, self._slots, keys.SALT, labels, out, progress)
            self._used = int(progress[1])
            if progress[0] == size:
                return out
            self._make_room()
            progress[1] = self._used

    def absorb(self, other: "Ledger", classes: Array, clock_shift: int) -> None:
        """Append another model's entries. `classes` maps its classes to ours."""
        by_people = self.entries["key"][self.entries["details"] & 1 == 0]
        outranked = (other.entries["details"] & 1 == 1) & np.isin(other.entries["key"], by_people)
        theirs = other.entries[~outranked]
        old = (theirs["details"] >> 1) & ((1 << _LABEL_BITS) - 1)
        new = np.append(NO_LABEL, classes)[old] + 1
        theirs["details"] += ((clock_shift << _LABEL_BITS) + new - old) << 1
        joined = np.concatenate([self.entries, theirs])[-self._limit :]
        self._used = 0
        self._allocate(len(joined))
        self._used = len(joined)
        self.entries[:] = joined
        self._reindex()

    def restore(self, stored: Section, classes: int) -> None:
        used = stored.nbytes // _ENTRY.itemsize
        self._allocate(used)
        self._used = used
        stored.read_into(self.entries)
        weights, labels = self.entries["weight"], self.entries["details"] >> 1
        sound = (weights >= 0) & (weights < 1e13) & (labels & ((1 << _LABEL_BITS) - 1) <= classes)
        if not sound.all():
            raise DamagedFileError("its ledger is malformed")
        self._reindex()

    def _make_room(self) -> None:
        if self._used < self._limit:
            self._allocate(self._used + 1)
        else:
            dropped = self._used - self.horizon
            for start in range(0, self.horizon, dropped):  # In steps, which need no copy.
                moved = self._entries[start + dropped : start + 2 * dropped]
                self._entries[start : start + len(moved)] = moved
            self._used = self.horizon
        self._reindex()

    def _allocate(self, entries: int) -> None:
        size = self._limit
        while size // 2 >= max(entries, 256):
            size //= 2
        before, self._entries = self.entries, np.zeros(size if entries else 0, _ENTRY)
        self.entries[:] = before

    def _reindex(self) -> None:
        self._slots = np.zeros(2 * len(self._entries) + 1, np.uint32)
        _index(self.entries, self._slots, keys.SALT)
