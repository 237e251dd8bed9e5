"""How the default model learns: one AdaGrad step on log loss, and then the counts."""

import math

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array, at, inline, kernel, routine
from streamnb.models.bursts import guard_burst
from streamnb.models.recipe import (
    BIAS,
    BIAS_ENERGY,
    CORRECTION_TRUST,
    COUNT_TRUST,
    ENERGY,
    Work,
    new_work,
    score,
    set_ratios,
)
from streamnb.statistics.classes import LABELS, add_label
from streamnb.statistics.forgetting import EPOCH_OVER, epoch_is_over, gain, tick
from streamnb.statistics.maths import softmax
from streamnb.statistics.rows import (
    HALF_LIFE,
    Rows,
    add_cell,
    affordable,
    claim,
    find_all,
    has_room,
    make_room,
)
from streamnb.statistics.walks import total_count

COUNT_TRUST_RATE = 1.3
CORRECTION_TRUST_RATE = 0.15
LEAST_COUNT_TRUST = -3.0  # Counts that have come to mean the opposite still say something.
LEAST_CORRECTION_TRUST = 0.2
BIAS_RATE = 0.2
INITIAL_ENERGY = 0.1
INITIAL_FEATURE_ENERGY = 0.05

# Rates fall as energies grow. These ceilings keep the model able to change its mind.
MOST_ENERGY = 1000.0
FORGETFUL_ENERGY = 30.0  # With a half-life the first ceiling is this, plus a hundredth of it.
MOST_FEATURE_ENERGY = 2.0

# Only the likeliest wrong classes gain a cell in each row, which keeps rows short.
RIVALS = 3
RIVAL_PROBABILITY = 0.05
_ONE_FOUND = 256  # A class's mark is its own bit plus this, so that a sum also counts them.

# A label that the model foresaw this surely is only counted, as its step would change little.
SETTLED_PROBABILITY = 0.995

# In a feature with a higher count, later labels have overwritten an old step.
LASTING_COUNT = 20


@inline
def _step_knob(
    knobs: Array, knob: int, gradient: float, rate: float, least: float, most_energy: float
) -> None:
    knobs[knob + ENERGY] = min(knobs[knob + ENERGY] + gradient * gradient, most_energy)
    step = rate * gradient / math.sqrt(knobs[knob + ENERGY] + INITIAL_ENERGY)
    knobs[knob] = max(least, knobs[knob] - step)


@routine
def _step_classes(
    totals: Array, knobs: Array, label: int, weight: float, half_life: int, work: Work
) -> float:
    """Step the trusts and biases, and leave the gradient in `work.scores`. Returns its square."""
    most_energy = min(MOST_ENERGY, FORGETFUL_ENERGY + half_life / 100 if half_life else math.inf)
    work.scores[label] -= 1
    by_counts = by_correction = squares = 0.0
    for other in range(len(work.scores)):
        gradient = work.scores[at(other)] = work.scores[at(other)] * weight
        by_counts += gradient * work.counted[at(other)]
        by_correction += gradient * work.corrected[at(other)]
        squares += gradient * gradient
        energy = min(totals[BIAS_ENERGY, at(other)] + gradient * gradient, most_energy)
        totals[BIAS_ENERGY, at(other)] = energy
        totals[BIAS, at(other)] -= BIAS_RATE * gradient / math.sqrt(energy + INITIAL_ENERGY)
    _step_knob(knobs, COUNT_TRUST, by_counts, COUNT_TRUST_RATE, LEAST_COUNT_TRUST, most_energy)
    _step_knob(
        knobs,
        CORRECTION_TRUST,
        by_correction,
        CORRECTION_TRUST_RATE,
        LEAST_CORRECTION_TRUST,
        most_energy,
    )
    return squares


@routine
def _choose_rivals(probabilities: Array, label: int, wanted: Array) -> int:
    """List the label and then its rivals in `wanted`. Returns how many that makes."""
    wanted[0], count = label, 1
    for other in range(len(probabilities)):
        if probabilities[at(other)] >= RIVAL_PROBABILITY and other != label:
            spot = count
            while spot > 1 and probabilities[wanted[spot - 1]] < probabilities[other]:
                wanted[spot] = wanted[spot - 1]
                spot -= 1
            wanted[spot] = other
            count = min(count + 1, 1 + RIVALS)
    return count


@routine
def _count(rows: Rows, message: Array, label: int, weight: float, live: int, work: Work) -> None:
    for feature in range(len(message)):
        row = work.found[at(feature)]
        if rows.cells[at(row)].size == 0:  # A feature that was unlearned starts afresh.
            rows.cells[at(row)].energy = 0.0
        cell = claim(rows, message[at(feature)], row, label, live)[1]
        rows.cells[at(cell)].count += weight


@inline
def _length(strengths: Array, count: int) -> float:
    squares = 0.0
    for feature in range(count):
        squares += strengths[at(feature)] ** 2
    return math.sqrt(squares)


@routine
def _step_and_count(
    rows: Rows, message: Array, wanted: Array, weight: float, squares: float, live: int, work: Work
) -> None:
    """Step each feature's weights along `work.scores`, and count it for `wanted[0]`."""
    # Weights are stored at the gain of forgetting, and energies at its square.
    unit = gain(rows)
    scale = unit / _length(work.strength, len(message))
    least, most = INITIAL_FEATURE_ENERGY * unit**2, MOST_FEATURE_ENERGY * unit**2
    for label in range(len(work.marks)):
        work.marks[at(label)] = 0
    for place, label in enumerate(wanted):
        work.marks[label] = (1 << place) + _ONE_FOUND
    for feature in range(len(message)):
        row, strength = work.found[at(feature)], work.strength[at(feature)] * scale
        size = rows.cells[at(row)].size
        energy = min(rows.cells[at(row)].energy * (size > 0) + strength * strength * squares, most)
        step = unit * strength / math.sqrt(energy + least)
        found = own = 0
        for cell in range(row + 1, row + 1 + size):
            entry = rows.cells[at(cell)]
            entry.weight -= step * work.scores[entry.label]
            found += work.marks[entry.label]
            own += cell * (work.marks[entry.label] & 1)
        missing = len(wanted) - found // _ONE_FOUND
        if missing:
            before, row = row, make_room(rows, message[at(feature)], row, missing, live)
            own += row - before
            for place, label in enumerate(wanted):
                if not found >> place & 1:
                    cell = add_cell(rows, row, label)
                    rows.cells[at(cell)].weight = -step * work.scores[label]
                    own = own if place else cell
        rows.cells[at(row)].energy = energy
        rows.cells[at(own)].count += weight


@kernel
def learn_messages(
    rows: Rows,
    totals: Array,
    knobs: Array,
    features: Features,
    labels: Array,
    weights: Array,
    before: Array,
    correcting: bool,
    first: int,
) -> tuple[int, int, int]:
    """Learn from message `first` on. Returns where it stopped and the cells that it lacks.

    A label that corrects an earlier one always takes its step.
    """
    work = new_work(features, totals.shape[1])
    work.scores[:] = 0.0
    wanted = np.empty(RIVALS + 2, np.int64)
    for number in range(first, len(labels)):
        label, weight = labels[number], weights[number]
        if weight and epoch_is_over(rows):
            return number, EPOCH_OVER, 0
        message = features.keys[features.ends[number] : features.ends[number + 1]]
        find_all(rows, message, work.found)
        learned, cost = affordable(rows, work.found, len(message), 1 + RIVALS)
        if weight and not has_room(rows, cost):
            return number, cost, 0
        live = set_ratios(totals, gain(rows), work)
        known = 0
        if live:
            known = score(rows, totals, knobs, message, live, work)
            softmax(work.scores)
        for other in range(len(work.scores) if len(before) else 0):
            before[number, at(other)] = work.scores[at(other)]
        if weight == 0:
            continue
        free = correcting or not guard_burst(totals, knobs, label)
        stored = weight * gain(rows)
        if free and known and totals[LABELS, label] and work.scores[label] < SETTLED_PROBABILITY:
            count = _choose_rivals(work.scores, label, wanted)
            squares = _step_classes(totals, knobs, label, weight, rows.state[HALF_LIFE], work)
            _step_and_count(rows, message[:learned], wanted[:count], stored, squares, live, work)
        else:
            _count(rows, message[:learned], label, stored, live, work)
        add_label(totals, label, stored, stored * learned)
        tick(rows)
    return len(labels), 0, 0


@kernel
def step_back(
    rows: Rows, totals: Array, knobs: Array, features: Features, label: int, weight: float
) -> None:
    """Roughly undo the step of a label whose counts have just been subtracted."""
    work = new_work(features, totals.shape[1])
    message, unit = features.keys[features.ends[0] : features.ends[1]], gain(rows)
    find_all(rows, message, work.found)
    if not score(rows, totals, knobs, message, set_ratios(totals, unit, work), work):
        return
    softmax(work.scores)
    work.scores[label] -= 1
    scale = weight / _length(work.strength, len(message))
    for feature in range(len(message)):
        row = work.found[feature]
        if total_count(rows, row) < LASTING_COUNT * unit:
            energy = rows.cells[row].energy / unit**2 + INITIAL_FEATURE_ENERGY
            step = min(scale * work.strength[feature] / math.sqrt(energy), unit)
            for cell in range(row + 1, row + 1 + rows.cells[row].size):
                rows.cells[cell].weight += step * work.scores[rows.cells[cell].label]
