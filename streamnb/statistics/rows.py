"""Kernels that read and change single rows of the feature table."""

from typing import Any

from streamnb.features.keys import Key
from streamnb.jit import Array, at, inline, routine
from streamnb.statistics.index import link
from streamnb.statistics.layout import LIMIT, MOST, ROWS, UNKNOWN, USED, Rows
from streamnb.statistics.maths import rounding


@inline
def first_cells(rows: Rows, row: int, size: int) -> tuple[Any, Any]:
    """The first two cells of a row, or the empty cell for each that it lacks.

    Most rows end there, so always reading both spares the processor a guess at their length.
    """
    return rows.cells[at((row + 1) & (-size >> 63))], rows.cells[at((row + 2) & (1 - size >> 63))]


@inline
def cell_of(rows: Rows, row: int, label: int) -> int:
    """The cell of a class in a row, or 0."""
    for cell in range(row + 1, row + 1 + rows.cells[at(row)].size):
        if rows.cells[at(cell)].label == label:
            return cell
    return 0


@inline
def affordable(rows: Rows, sizes: Array, count: int, extra: int) -> tuple[int, int]:
    """How many of a message's features to learn, and the most cells that they can take, if each
    gains `extra` classes. No one message may claim over a quarter of the table."""
    cost = count * (1 + extra)
    for feature in range(count):
        cost += 2 * sizes[at(feature)]
    while 4 * cost > rows.state[LIMIT]:
        count -= 1
        cost -= 1 + extra + 2 * sizes[at(count)]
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
    taken = amount if cells[cell].count > amount + rounding(amount) else cells[cell].count
    cells[cell].count -= taken
    total = 0.0
    for other in range(row + 1, row + 1 + cells[row].size):
        total += cells[other].count
    if total == 0:
        cells[row].size = 0
    return float(taken)
