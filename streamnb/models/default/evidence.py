"""How the default model sums what the features of a message say about each class.

Sixteen features at a time are spread out into a tile, with a lane for each feature and a line for
each class. The arithmetic then runs on whole lines. A class that never met a feature adds zero.
"""

from typing import Any, NamedTuple

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array, allocator, at, inline, lanes, routine, signed
from streamnb.jit.lanes import LANES
from streamnb.jit.machine import aligned_zeros
from streamnb.statistics.classes import MASS, count_live
from streamnb.statistics.index import Found, new_found
from streamnb.statistics.layout import Rows
from streamnb.statistics.maths import LOG_2
from streamnb.statistics.rows import first_cells

SMOOTHING = 0.3
BASE_STRENGTH = 0.4
UNKNOWN_STRENGTH = 0.6

# The lines of each class in the tile. All are zero between uses.
_COUNTS, _WEIGHTS, _COUNTED, _CORRECTED, _CLASS = range(0, 5 * LANES, LANES)


class Work(NamedTuple):
    """Scratch space for one message."""

    found: Found
    emphasis: Array  # By feature: less for a pair, and none for padding.
    is_known: Array  # By feature: 1 if it has counts and emphasis.
    strength: Array  # By feature: how strongly it points at one class. A step makes it an energy.
    tile: Array
    ratio: Array  # By class: what one count is worth, against the smoothing.
    counted: Array  # By class: the naive Bayes score.
    corrected: Array  # By class: the correction.
    scores: Array  # By class: the final score. Learning makes it a probability, then a gradient.


@allocator
def new_work(features: Features, classes: int) -> Work:
    found, by_class = new_found(features), np.zeros((3, classes))
    by_feature = np.zeros((3, len(found.rows) + LANES), np.float32)
    return Work(
        found,
        by_feature[0],
        by_feature[1],
        by_feature[2],
        aligned_zeros(classes * _CLASS + LANES, np.float32),
        np.empty(classes, np.float32),
        by_class[0],
        by_class[1],
        by_class[2],
    )


@inline
def set_ratios(totals: Array, unit: float, work: Work) -> int:
    """Smooth each class in proportion to its mass. Returns the number of classes.

    `unit` is the gain of forgetting: what a count or a weight of 1 is stored as.
    """
    live, mass = count_live(totals), 0.0
    for label in range(totals.shape[1]):
        mass += totals[MASS, at(label)]
    spread = (mass / unit + live) / (SMOOTHING * live)
    for label in range(totals.shape[1]):
        work.ratio[at(label)] = spread / (totals[MASS, at(label)] + unit)
    return live


@inline
def _rough_log2(values: Any) -> Any:
    """For numbers from 1 up, to within 0.008: a parabola in each octave."""
    line, part = lanes.octaves(values)
    return line + 0.3466 * part * (1 - part)


@inline
def _put(cell: Any, lane: int, tile: Array) -> None:
    spot = cell.label * _CLASS + lane
    tile[at(spot + _COUNTS)], tile[at(spot + _WEIGHTS)] = cell.count, cell.weight


@inline
def _spread(rows: Rows, first: int, stop: int, work: Work) -> None:
    for lane in range(stop - first):
        row, size = work.found.rows[at(first + lane)], signed(work.found.sizes[at(first + lane)])
        one, two = first_cells(rows, row, size)
        _put(two, lane, work.tile)  # First, as the empty cell must not overwrite a real one.
        _put(one, lane, work.tile)
        for cell in range(row + 3, row + 1 + size):
            _put(rows.cells[at(cell)], lane, work.tile)


@inline
def _accumulate(tile: Array, source: int, target: int, strength: Any) -> None:
    lanes.add_to(tile, target, lanes.load(tile, source) * strength)
    lanes.store(tile, source, 0.0)


@routine
def gather(rows: Rows, first: int, stop: int, live: int, work: Work) -> float:
    """Sum the evidence of a span of features. Returns the squared strength of the known ones."""
    tile, classes = work.tile, len(work.ratio)
    squares = classes * _CLASS  # The tile's last line.
    lanes.store(work.is_known, stop, 0.0)  # The last tile reaches past the span.
    for start in range(first, stop, LANES):
        _spread(rows, start, min(start + LANES, stop), work)
        top = total = lanes.zeros()
        for label in range(classes):
            line = label * _CLASS + _COUNTS
            evidence = _rough_log2(1 + lanes.load(tile, line) * work.ratio[at(label)])
            lanes.store(tile, line, evidence)
            top, total = lanes.larger(top, evidence), total + evidence
        is_known = lanes.load(work.is_known, start)
        base = UNKNOWN_STRENGTH + (BASE_STRENGTH - UNKNOWN_STRENGTH) * is_known
        strength = lanes.load(work.emphasis, start) * (base + LOG_2 * (top - total * (1 / live)))
        lanes.store(work.strength, start, strength)
        lanes.add_to(tile, squares, strength * strength * is_known)
        for line in range(0, classes * _CLASS, _CLASS):
            _accumulate(tile, line + _COUNTS, line + _COUNTED, strength)
            _accumulate(tile, line + _WEIGHTS, line + _CORRECTED, strength)
    for label in range(classes):
        work.counted[at(label)] = lanes.take_sum(tile, label * _CLASS + _COUNTED)
        work.corrected[at(label)] = lanes.take_sum(tile, label * _CLASS + _CORRECTED)
    return float(lanes.take_sum(tile, squares))
