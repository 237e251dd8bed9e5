"""Kernels that add, subtract and read plain counts in the feature table."""

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array, at, inline, kernel
from streamnb.statistics.classes import add_label
from streamnb.statistics.forgetting import EPOCH_OVER, epoch_is_over, gain, tick
from streamnb.statistics.index import find, find_all, new_found
from streamnb.statistics.layout import UNKNOWN, Rows
from streamnb.statistics.rows import affordable, cell_of, claim, has_room, make_room, subtract
from streamnb.statistics.walks import following

# In a table of plain counts, a row's energy is how often the feature was given as zero, or
# infinity for a column of a matrix. Such a feature belongs to the vocabulary without a count.


@inline
def in_vocabulary(rows: Rows, row: int) -> bool:
    return bool(rows.cells[at(row)].size > 0 or rows.cells[at(row)].energy > 0)


@inline
def _row_for(rows: Rows, key: int, row: int) -> int:
    return make_room(rows, key, row, 1, 1) if row == UNKNOWN else row


@kernel
def add_messages(
    rows: Rows, totals: Array, features: Features, labels: Array, weights: Array, first: int
) -> tuple[int, int, int]:
    """Count from message `first` on. Returns where it stopped, the cells that it lacks, and the
    growth of the vocabulary."""
    found = new_found(features)
    new = 0
    for number in range(first, len(labels)):
        label, weight = labels[number], weights[number]
        start, stop = features.ends[number], features.ends[number + 1]
        if weight == 0:
            continue
        if epoch_is_over(rows):
            return number, EPOCH_OVER, new
        weight *= gain(rows)
        find_all(rows, features.keys, start, stop, totals.shape[1], found)
        learned, cost = affordable(rows, found.sizes, stop - start, 1)
        if not has_room(rows, cost):
            return number, cost, new
        mass = 0.0
        for feature in range(learned):
            key, row = features.keys[at(start + feature)], found.rows[at(feature)]
            amount = weight * features.values[at(start + feature)]
            new += not in_vocabulary(rows, row)
            if amount > 0:
                size = rows.cells[at(row)].size
                rows.cells[at(claim(rows, key, row, label, 2 * size)[1])].count += amount
                mass += amount
            else:
                rows.cells[_row_for(rows, key, row)].energy += 1
        add_label(totals, label, weight, mass)
        tick(rows)
    return len(labels), 0, new


@kernel
def pin(rows: Rows, keys: Array, first: int) -> tuple[int, int, int]:
    """Keep features in the vocabulary for good. Returns what `add_messages` does."""
    new = 0
    for number in range(first, len(keys)):
        row = find(rows, keys[number])
        if row == UNKNOWN and not has_room(rows, 2):
            return number, 2, new
        new += not in_vocabulary(rows, row)
        rows.cells[_row_for(rows, keys[number], row)].energy = np.inf
    return len(keys), 0, new


@kernel
def subtract_message(
    rows: Rows, features: Features, label: int, weight: float
) -> tuple[float, int]:
    """Returns the total subtracted, and how many features left the vocabulary."""
    mass, gone = 0.0, 0
    for feature in range(features.ends[0], features.ends[1]):
        row = find(rows, features.keys[feature])
        if in_vocabulary(rows, row):
            if features.values[feature] > 0:
                mass += subtract(rows, row, label, weight * features.values[feature])
            else:
                rows.cells[row].energy = max(rows.cells[row].energy - 1, 0)
            gone += not in_vocabulary(rows, row)
    return mass, gone


@kernel
def counts_of(rows: Rows, keys: Array, label: int) -> Array:
    counts = np.zeros(len(keys))
    for number, key in enumerate(keys):
        cell = cell_of(rows, find(rows, key), label)
        counts[number] = rows.cells[cell].count if cell else 0.0
    return counts


@kernel
def add_table(
    rows: Rows, other: Rows, end: int, numbers: Array, share: float, first: int
) -> tuple[int, int, int]:
    """Add another table's rows from cell `first` to `end`, with `share` of its weights."""
    source = max(first, 1)
    while source < end:
        header = other.cells[source]
        if header.key:
            row = find(rows, header.key)
            missing = 0
            for cell in range(source + 1, source + 1 + header.size):
                missing += cell_of(rows, row, numbers[other.cells[cell].label]) == 0
            cost = 2 + rows.cells[row].size + missing
            if not has_room(rows, cost):
                return source, cost, 0
            row = make_room(rows, header.key, row, max(missing, int(row == UNKNOWN)), 0)
            rows.cells[row].energy += header.energy
            for cell in range(source + 1, source + 1 + header.size):
                theirs = other.cells[cell]
                ours = rows.cells[claim(rows, header.key, row, numbers[theirs.label], 0)[1]]
                ours.count += theirs.count
                ours.weight += theirs.weight * share
        source = following(other, source)
    return end, 0, 0
