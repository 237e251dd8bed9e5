"""The layout of the feature table, and the kernels that read and change single rows.

The table is one array of 16-byte cells. A row is a header cell followed by one cell for each
class that the feature has met, so 1,000 classes cost no more than 2 until they occur. New rows
go at the end, and a row that outgrows its room moves there.

The index maps keys to rows. It is only a cache: it is rebuilt from the cells, never saved, and
placed by a secret salt, so neither its history nor crafted keys can change or slow anything.
"""

from typing import Any, NamedTuple

import numpy as np

from streamnb.features.keys import Key, place
from streamnb.jit import Array, at, inline, prefetch, routine, signed

_HEADER = {
    "key": ("<u8", 0),  # 0 once the row has moved
    "energy": ("<f4", 8),  # The model's own number for the feature, such as squared gradients.
    "size": ("<u2", 12),
    "room": ("<u2", 14),
}
_CLASS = {"count": ("<f8", 0), "weight": ("<f4", 8), "label": ("<u4", 12)}
CELL = np.dtype(
    {
        "names": [*_HEADER, *_CLASS],
        "formats": [kind for kind, _ in (_HEADER | _CLASS).values()],
        "offsets": [offset for _, offset in (_HEADER | _CLASS).values()],
    }
)

# Cell 0 is an empty row that stands for every unknown feature.
UNKNOWN = 0

# Places in `Rows.state`: cells used, rows, the most rows that the index takes, the most cells...
USED, ROWS, MOST, LIMIT, SALT, HALF_LIFE, CLOCK, EPOCH = range(8)

LOOKAHEAD = 16
_LINES_ASKED_FOR = 4
_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


class Rows(NamedTuple):
    cells: Array
    slots: Array  # The index: half of a key above the number of its header cell, or 0.
    state: Array


@inline
def home(rows: Rows, key: Key) -> Key:
    return at(place(key, rows.state[SALT], len(rows.slots)))


@inline
def _probe(rows: Rows, key: Key, slot: Key) -> tuple[Key, int]:
    """The slot that holds or would hold a key, and its row."""
    while rows.slots[slot]:
        entry = rows.slots[slot]
        if (entry ^ key) >> _HALF == 0 and rows.cells[entry & _LOW].key == key:
            return slot, signed(entry & _LOW)
        slot = at(0) if slot + at(1) == at(len(rows.slots)) else slot + at(1)
    return slot, UNKNOWN


@inline
def find(rows: Rows, key: Key) -> int:
    return _probe(rows, key, home(rows, key))[1]


@inline
def link(rows: Rows, key: Key, row: int) -> int:
    """Point the index at a row. Returns the row that it pointed at before."""
    slot, before = _probe(rows, key, home(rows, key))
    rows.slots[slot] = (key & ~_LOW) | np.uint64(row)
    return before


@routine
def find_all(rows: Rows, keys: Array, found: Array) -> None:
    """Look up each key. Slots, and then rows, are asked for well before they are needed."""
    count = len(keys)
    for position in range(count + 2 * LOOKAHEAD):
        if position < count:
            found[at(position)] = home(rows, keys[at(position)])
            prefetch(rows.slots, found[at(position)])
        if 0 <= position - LOOKAHEAD < count:
            prefetch(rows.cells, rows.slots[at(found[at(position - LOOKAHEAD)])] & _LOW)
        if position >= 2 * LOOKAHEAD:
            ready = at(position - 2 * LOOKAHEAD)
            row = found[ready] = _probe(rows, keys[ready], at(found[ready]))[1]
            size = rows.cells[at(row)].size
            for line in range(1, _LINES_ASKED_FOR + 1):  # A cache line holds four cells.
                prefetch(rows.cells, row + min(4 * line, size))


@inline
def first_cells(rows: Rows, row: int, size: int) -> tuple[Any, Any]:
    """The first two cells of a row, or the empty cell for each that it lacks."""
    return rows.cells[at((row + 1) & (-size >> 63))], rows.cells[at((row + 2) & (1 - size >> 63))]


@inline
def cell_of(rows: Rows, row: int, label: int) -> int:
    """The cell of a class in a row, or 0."""
    for cell in range(row + 1, row + 1 + rows.cells[at(row)].size):
        if rows.cells[at(cell)].label == label:
            return cell
    return 0


@routine
def affordable(rows: Rows, found: Array, count: int, extra: int) -> tuple[int, int]:
    """How many of a message's features to learn, and the most cells that they can take, if each
    gains `extra` classes. No one message may claim over a quarter of the table."""
    cost = 0
    for feature in range(count):
        more = 1 + extra + 2 * rows.cells[at(found[at(feature)])].size
        if 4 * (cost + more) > rows.state[LIMIT]:
            return feature, cost
        cost += more
    return count, cost


@inline
def has_room(rows: Rows, cells: int) -> bool:
    state = rows.state
    return bool(state[USED] + cells <= len(rows.cells) and state[ROWS] + cells // 2 <= state[MOST])


@inline
def _move_to_end(rows: Rows, key: Key, row: int, room: int) -> int:
    cells, target = rows.cells, rows.state[USED]
    link(rows, key, target)
    for offset in range(1 + cells[at(row)].size):
        cells[at(target + offset)] = cells[at(row + offset)]
    cells[at(target)].key = key
    cells[at(target)].room = room
    cells[at(row)].key = 0
    rows.state[USED] += 1 + room
    rows.state[ROWS] += row == UNKNOWN
    return int(target)


@inline
def make_room(rows: Rows, key: Key, row: int, extra: int, classes: int) -> int:
    """Create or move a row so that it can take `extra` more classes. Returns the row."""
    size = rows.cells[at(row)].size
    if size + extra <= rows.cells[at(row)].room and row != UNKNOWN:
        return row
    # The margin spares the commonest features a move for each new class.
    return _move_to_end(rows, key, row, max(size + extra, min(2 * size, classes + classes // 4)))


@inline
def add_cell(rows: Rows, row: int, label: int) -> int:
    """Give a class an empty cell in a row that has room for it."""
    rows.cells[at(row)].size += 1
    cell = row + rows.cells[at(row)].size
    rows.cells[at(cell)].count = 0.0
    rows.cells[at(cell)].weight = 0.0
    rows.cells[at(cell)].label = label
    return int(cell)


@inline
def claim(rows: Rows, key: Key, row: int, label: int, classes: int) -> tuple[int, int]:
    """The row of a key and the cell of a class in it, each created if need be."""
    cell = cell_of(rows, row, label)
    if not cell:
        row = make_room(rows, key, row, 1, classes)
        cell = add_cell(rows, row, label)
    return row, cell


@routine
def subtract(rows: Rows, row: int, label: int, amount: float) -> float:
    """Take from a count, never below zero. Returns how much was there to take.

    A feature with no count left loses its weights too, and is unknown again.
    """
    cell = cell_of(rows, row, label)
    if not cell:
        return 0.0
    cells = rows.cells
    # Fractions do not cancel exactly, and what rounding leaves must not pass for a count.
    taken = amount if cells[cell].count > amount * (1 + 1e-9) else cells[cell].count
    cells[cell].count -= taken
    total = 0.0
    for other in range(row + 1, row + 1 + cells[row].size):
        total += cells[other].count
    if total == 0:
        cells[row].size = 0
    return float(taken)
