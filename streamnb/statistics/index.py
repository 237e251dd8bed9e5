"""The index from keys to the rows of the feature table.

It is only a cache: it is rebuilt from the cells, never saved, and placed by a secret salt, so
neither its history nor crafted keys can change or slow anything.

A bucket is one line of the processor's cache: eight tags, which are compared at once, and then
their rows. A key goes on to the next bucket if its own is full, or has its tag for another key.
"""

from typing import NamedTuple

import numpy as np

from streamnb.features.extraction import Features, widest
from streamnb.features.keys import Key, place
from streamnb.jit import Array, allocator, at, inline, routine, signed
from streamnb.jit.machine import first_match, prefetch
from streamnb.statistics.layout import SALT, Rows

WAYS = 8
BUCKET = 2 * WAYS
LOOKAHEAD = 40
_CELLS_A_LINE, _LINES_ASKED_FOR = 4, 4


class Found(NamedTuple):
    """For each feature of a message."""

    rows: Array
    sizes: Array


@allocator
def new_found(features: Features) -> Found:
    size = widest(features.ends)
    return Found(np.empty(size, np.int64), np.empty(size, np.int32))


@inline
def home(rows: Rows, key: Key) -> Key:
    return at(place(key, rows.state[SALT], len(rows.slots) // BUCKET) * BUCKET)


@inline
def _tag(rows: Rows, key: Key) -> Key:
    return (key * at(rows.state[SALT] * rows.state[SALT])) >> at(32) | at(1)  # 0 is a free slot.


@inline
def _belongs_to_another(rows: Rows, row: int, key: Key) -> bool:
    return bool(min(at(row), rows.cells[at(row)].key ^ key))  # One branch, which is rarely taken.


@inline
def _slot(rows: Rows, key: Key) -> Key:
    """Where the tag of a key is, or would go."""
    bucket, tag = home(rows, key), _tag(rows, key)
    while True:
        way = first_match(rows.slots, bucket, tag)
        if way < WAYS and not _belongs_to_another(rows, rows.slots[bucket + way + at(WAYS)], key):
            return bucket + way
        bucket = at(0) if bucket + at(BUCKET) == at(len(rows.slots)) else bucket + at(BUCKET)


@inline
def find(rows: Rows, key: Key) -> int:
    return signed(rows.slots[_slot(rows, key) + at(WAYS)])


@inline
def link(rows: Rows, key: Key, row: int) -> int:
    """Point the index at a row. Returns the row that it pointed at before."""
    slot = _slot(rows, key)
    before = rows.slots[slot + at(WAYS)]
    rows.slots[slot], rows.slots[slot + at(WAYS)] = _tag(rows, key), row
    return signed(before)


@routine
def find_all(rows: Rows, keys: Array, start: int, stop: int, classes: int, found: Found) -> None:
    """Look up `keys[start:stop]`. Memory is asked for well before it is needed, also for the keys
    that come next."""
    slots, cells = rows.slots, rows.cells
    for feature in range(stop - start):
        prefetch(slots, home(rows, keys[at(min(start + feature + LOOKAHEAD, len(keys) - 1))]))
        bucket = home(rows, keys[at(start + feature)])
        way = first_match(slots, bucket, _tag(rows, keys[at(start + feature)])) % at(WAYS)
        row = found.rows[at(feature)] = slots[bucket + way + at(WAYS)]
        prefetch(cells, row)
    for feature in range(stop - start):
        if _belongs_to_another(rows, found.rows[at(feature)], keys[at(start + feature)]):
            found.rows[at(feature)] = find(rows, keys[at(start + feature)])
        header = found.rows[at(feature)]
        size = found.sizes[at(feature)] = cells[at(header)].size
        prefetch(cells, header + size)
        if classes > _CELLS_A_LINE:
            for line in range(1, _LINES_ASKED_FOR + 1):
                prefetch(cells, header + min(_CELLS_A_LINE * line, size))
