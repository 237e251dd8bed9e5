"""How the default model scores a message. docs/model.md gives the formulas."""

import math

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array, at, inline, kernel, signed
from streamnb.models.default.emphasis import set_emphasis
from streamnb.models.default.evidence import Work, gather, new_work, set_ratios
from streamnb.statistics.classes import LABELS, OWN, WEIGHT
from streamnb.statistics.forgetting import gain
from streamnb.statistics.index import find_all
from streamnb.statistics.layout import Rows
from streamnb.statistics.maths import LOG_2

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


@inline
def score(rows: Rows, totals: Array, knobs: Array, message: Array, live: int, work: Work) -> int:
    """Fill `work` for a message whose rows are found. Returns how many features are known."""
    known = set_emphasis(rows, message, work)
    squares = gather(rows, signed(0), len(message), live, work)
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
        start, stop = features.ends[number], features.ends[number + 1]
        find_all(rows, features.keys, start, stop, len(work.scores), work.found)
        message = features.keys[start:stop]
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
    find_all(rows, message, signed(0), len(message), len(work.scores), work.found)
    live = set_ratios(totals, gain(rows), work)
    known = set_emphasis(rows, message, work)
    squares = gather(rows, signed(0), len(message), live, work)
    parts = np.zeros(len(message))
    if not known:
        return parts, math.log(totals[WEIGHT, label]) - math.log(totals[WEIGHT, rival])
    for feature in range(len(message) - 1, -1, -1):  # `gather` forgets what follows its span.
        gather(rows, feature, feature + 1, live, work)
        normalise(live, squares, gain(rows), work)
        parts[feature] = _trusted(knobs, work, label) - _trusted(knobs, work, rival)
    return parts, totals[BIAS, label] - totals[BIAS, rival]
