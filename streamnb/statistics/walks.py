"""Kernels that visit every row of the feature table."""

import math

import numpy as np

from streamnb.jit import Array, at, bits_of, inline, kernel
from streamnb.jit.machine import prefetch
from streamnb.statistics.index import LOOKAHEAD, home, link
from streamnb.statistics.layout import ROWS, USED, Rows
from streamnb.statistics.rows import cell_of, subtract

_GRADE_SHIFT = 49  # Eight grades for each doubling of a count.
_GRADES = 1 << 14


@inline
def following(rows: Rows, row: int) -> int:
    return int(row + 1 + rows.cells[at(row)].room)


@inline
def total_count(rows: Rows, row: int) -> float:
    total = 0.0
    for cell in range(row + 1, row + 1 + rows.cells[at(row)].size):
        total += rows.cells[at(cell)].count
    return total


@kernel
def is_sound(rows: Rows, classes: int) -> bool:
    """Whether stored cells are safe for the other kernels, which check no bounds."""
    cells, used = rows.cells, rows.state[USED]
    if cells[0].key or cells[0].size or cells[0].room:
        return False
    last_row_of = np.zeros(classes, np.int64)
    row = 1
    while row < used:
        header = cells[row]
        if header.room < max(1, header.size) or following(rows, row) > used:
            return False
        if not header.energy >= 0:
            return False
        for cell in range(row + 1, row + 1 + header.size):
            label = cells[cell].label
            if label >= classes or last_row_of[label] == row:
                return False
            if not (math.isfinite(cells[cell].count) and math.isfinite(cells[cell].weight)):
                return False
            last_row_of[label] = row
        row = following(rows, row)
    return True


@kernel
def build_index(rows: Rows) -> bool:
    """Fill an empty index. Returns whether every key is distinct."""
    used = rows.state[USED]
    row = ahead = 1
    visited = linked = 0
    while row < used:
        if ahead < used:
            prefetch(rows.slots, home(rows, rows.cells[at(ahead)].key))
            ahead = following(rows, ahead)
        visited += 1
        if visited > LOOKAHEAD:
            key = rows.cells[at(row)].key
            if key:
                if link(rows, key, row):
                    return False
                linked += 1
            row = following(rows, row)
    rows.state[ROWS] = linked
    return True


@kernel
def count_vocabulary(rows: Rows) -> int:
    row, count = 1, 0
    while row < rows.state[USED]:
        header = rows.cells[at(row)]
        count += header.key != 0 and (header.size > 0 or header.energy > 0)
        row = following(rows, row)
    return count


@kernel
def all_counts(rows: Rows) -> tuple[Array, Array]:
    """The class and count of every cell."""
    labels, counts = np.empty(rows.state[USED], np.uint16), np.empty(rows.state[USED])
    row, found = 1, 0
    while row < rows.state[USED]:
        for cell in range(row + 1, row + 1 + rows.cells[row].size * (rows.cells[row].key != 0)):
            labels[found], counts[found] = rows.cells[cell].label, rows.cells[cell].count
            found += 1
        row = following(rows, row)
    return labels[:found], counts[:found]


@inline
def _scaled(value: float, factor: float) -> float:
    # Numbers that keep shrinking would turn subnormal, which processors are very slow with.
    return value * factor if factor == 1 or abs(value * factor) > 1e-30 else 0.0


@kernel
def scale(rows: Rows, counts: float, weights: float, energies: float) -> None:
    row = 1
    while row < rows.state[USED]:
        header = rows.cells[at(row)]
        header.energy = _scaled(header.energy, energies)
        for cell in range(row + 1, row + 1 + header.size):
            entry = rows.cells[at(cell)]
            entry.count, entry.weight = _scaled(entry.count, counts), _scaled(entry.weight, weights)
        row = following(rows, row)


@kernel
def drop_class(rows: Rows, label: int) -> None:
    row = 1
    while row < rows.state[USED]:
        cell = cell_of(rows, row, label)
        if cell:
            rows.cells[cell].weight = 0
            subtract(rows, row, label, np.inf)
        row = following(rows, row)


@inline
def _grade(rows: Rows, row: int) -> int:
    """How much a row deserves to stay. Infinite energy pins it."""
    if rows.cells[at(row)].energy == np.inf:
        return _GRADES - 1
    return (bits_of(total_count(rows, row)) >> _GRADE_SHIFT) & (_GRADES - 1)


@kernel
def compact(rows: Rows, keep: int, least: float) -> int:
    """Close the gaps, and evict rows until at most `keep` cells are used and no total is below
    `least`. Returns how many went.

    The lowest counts go first, and among equals those that have stood still longest. The index
    must be built again afterwards.
    """
    cells, used = rows.cells, rows.state[USED]
    cells_by_grade = np.zeros(_GRADES, np.int64)
    row = 1
    while row < used:
        if cells[at(row)].key:
            cells_by_grade[_grade(rows, row)] += 1 + cells[at(row)].room
        row = following(rows, row)
    excess, cutoff = 1 + cells_by_grade.sum() - keep, 0
    while cutoff < _GRADES - 1 and (
        excess > cells_by_grade[cutoff] or cutoff < bits_of(least) >> _GRADE_SHIFT
    ):
        excess -= cells_by_grade[cutoff]
        cutoff += 1
    row = target = 1
    evicted = 0
    while row < used:
        end = following(rows, row)
        if cells[at(row)].key:
            grade = _grade(rows, row)
            if grade < cutoff or (grade == cutoff < _GRADES - 1 and excess > 0):
                excess -= (end - row) * (grade == cutoff)
                evicted += 1
            else:
                for cell in range(row, end):
                    cells[at(target)] = cells[at(cell)]
                    target += 1
        row = end
    rows.state[USED] = target
    return evicted
