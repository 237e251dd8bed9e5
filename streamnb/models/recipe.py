"""How the default model scores a message. docs/model.md gives the formulas."""

import math
from typing import Any, NamedTuple

import numpy as np

from streamnb.features.extraction import Features, widest
from streamnb.jit import Array, at, inline, kernel, routine, signed
from streamnb.models.emphasis import set_emphasis
from streamnb.statistics.classes import LABELS, MASS, OWN, WEIGHT, count_live
from streamnb.statistics.forgetting import gain
from streamnb.statistics.maths import LOG_2, rough_log2
from streamnb.statistics.rows import Rows, find_all, first_cells

SMOOTHING = 0.3
BASE_STRENGTH = 0.4
UNKNOWN_STRENGTH = 0.6
DOUBT = 25.0  # So much squared strength without evidence is averaged into every message.

# The model's own totals for each class. An energy is a sum of squared gradients.
BIAS, BIAS_ENERGY, RECENT_SHARE = range(OWN, OWN + 3)
OWN_TOTALS = 3

# Its knobs: the trust in the counts and in the correction, and the current run of one label.
# A trust is followed by its energy, and by its value when that run began.
COUNT_TRUST, CORRECTION_TRUST = 0, 3
ENERGY, AT_RUN_START = 1, 2
RUN_LABEL, RUN_SHARE, RUN_CHANCE = 6, 7, 8
PLAIN_TRUST = 5.0
INITIAL_KNOBS = (PLAIN_TRUST, 0.0, PLAIN_TRUST, 1.0, 0.0, 1.0, -1.0, 0.0, 0.0)


class Work(NamedTuple):
    """Scratch space for one message."""

    found: Array  # By feature: its row.
    strength: Array  # By feature: how strongly it points at one class.
    emphasis: Array  # By feature: less for a pair, and none for padding.
    evidence: Array  # By cell of one row.
    marks: Array  # By class: whether learning wants a cell for it.
    ratio: Array  # By class: what one count is worth, against the smoothing.
    counted: Array  # By class: the naive Bayes score.
    corrected: Array  # By class: the correction.
    scores: Array  # By class: the final score. Learning makes it a probability, then a gradient.


@kernel
def new_work(features: Features, classes: int) -> Work:
    size = widest(features.ends)
    by_feature, by_class = np.empty((2, size)), np.empty((4, classes))
    return Work(
        np.empty(size, np.int64),
        by_feature[0],
        by_feature[1],
        np.empty(classes + 2),
        np.empty(classes, np.int64),
        by_class[0],
        by_class[1],
        by_class[2],
        by_class[3],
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
def _evidence(cell: Any, work: Work) -> float:
    return rough_log2(1 + cell.count * work.ratio[cell.label])


@inline
def _add(cell: Any, evidence: float, strength: float, work: Work) -> None:
    work.counted[cell.label] += evidence * strength
    work.corrected[cell.label] += cell.weight * strength


@routine
def gather(rows: Rows, first: int, stop: int, live: int, work: Work) -> tuple[int, float]:
    """Sum the evidence of a span of features. Returns how many are known, and their squared
    strength. A class that never met a feature adds zero, so only stored cells are visited."""
    for label in range(len(work.counted)):
        work.counted[at(label)] = work.corrected[at(label)] = 0.0
    known, squares = 0, 0.0
    for feature in range(first, stop):
        row, emphasis = work.found[at(feature)], work.emphasis[at(feature)]
        size = rows.cells[at(row)].size * (emphasis > 0)
        # The first two cells are always read, with the empty cell in place of any that is
        # missing. Most rows end there, so the processor need not guess their length.
        one, two = first_cells(rows, row, size)
        of_one, of_two = _evidence(one, work), _evidence(two, work)
        top, total = max(of_one, of_two), of_one + of_two
        for place in range(2, size):
            evidence = work.evidence[at(place)] = _evidence(rows.cells[at(row + 1 + place)], work)
            top, total = max(top, evidence), total + evidence
        strength = emphasis * (BASE_STRENGTH + LOG_2 * (top - total * (1 / live)))
        _add(one, of_one, strength, work)
        _add(two, of_two, strength, work)
        for place in range(2, size):
            _add(rows.cells[at(row + 1 + place)], work.evidence[at(place)], strength, work)
        is_known = size > 0
        work.strength[at(feature)] = strength if is_known else emphasis * UNKNOWN_STRENGTH
        known += is_known
        squares += strength * strength * is_known
    return known, squares


@inline
def normalise(live: int, squares: float, unit: float, work: Work) -> None:
    """Centre and scale the sums, so that long messages do not jump to certainty."""
    mean = 0.0
    for label in range(len(work.counted)):
        mean += work.counted[at(label)]
    mean /= live
    count_scale, correction_scale = (
        LOG_2 / (squares + DOUBT),
        1 / (unit * math.sqrt(squares + 1)),
    )
    for label in range(len(work.counted)):
        work.counted[at(label)] = (work.counted[at(label)] - mean) * count_scale
        work.corrected[at(label)] *= correction_scale


@inline
def _trusted(knobs: Array, work: Work, label: int) -> float:
    counted, corrected = work.counted[at(label)], work.corrected[at(label)]
    return float(knobs[COUNT_TRUST] * counted + knobs[CORRECTION_TRUST] * corrected)


@routine
def score(rows: Rows, totals: Array, knobs: Array, message: Array, live: int, work: Work) -> int:
    """Fill `work` for a message whose rows are found. Returns how many features are known."""
    set_emphasis(rows, message, work.found, work.emphasis)
    known, squares = gather(rows, signed(0), len(message), live, work)
    normalise(live, squares, gain(rows), work)
    for label in range(len(work.scores)):
        if totals[LABELS, at(label)] == 0:
            work.scores[at(label)] = -math.inf
        elif known == 0:
            work.scores[at(label)] = math.log(totals[WEIGHT, at(label)])
        else:
            work.scores[at(label)] = _trusted(knobs, work, label) + totals[BIAS, at(label)]
    return known


@kernel
def score_messages(
    rows: Rows, totals: Array, knobs: Array, features: Features, out: Array, known: Array
) -> None:
    work = new_work(features, totals.shape[1])
    live = set_ratios(totals, gain(rows), work)
    for number in range(len(out)):
        message = features.keys[features.ends[number] : features.ends[number + 1]]
        find_all(rows, message, work.found)
        known[number] = score(rows, totals, knobs, message, live, work)
        for label in range(len(work.scores)):
            out[number, at(label)] = work.scores[at(label)]


@kernel
def split_score(
    rows: Rows, totals: Array, knobs: Array, features: Features, label: int, rival: int
) -> tuple[Array, float]:
    """What each feature of one message adds to the odds of a label, and what the biases add."""
    work = new_work(features, totals.shape[1])
    message = features.keys[features.ends[0] : features.ends[1]]
    live = set_ratios(totals, gain(rows), work)
    find_all(rows, message, work.found)
    set_emphasis(rows, message, work.found, work.emphasis)
    known, squares = gather(rows, signed(0), len(message), live, work)
    parts = np.zeros(len(message))
    if not known:
        return parts, math.log(totals[WEIGHT, label] / totals[WEIGHT, rival])
    for feature in range(len(message)):
        gather(rows, feature, feature + 1, live, work)
        normalise(live, squares, gain(rows), work)
        parts[feature] = _trusted(knobs, work, label) - _trusted(knobs, work, rival)
    return parts, totals[BIAS, label] - totals[BIAS, rival]
