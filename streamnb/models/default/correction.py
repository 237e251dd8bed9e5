"""How the default model learns: one AdaGrad step on log loss, and then the counts."""

import math

from streamnb.features.extraction import Features
from streamnb.jit import Array, at, inline, kernel, signed
from streamnb.models.default import updates
from streamnb.models.default.bursts import guard_burst
from streamnb.models.default.evidence import Work, new_work, set_ratios
from streamnb.models.default.scoring import (
    BIAS,
    BIAS_ENERGY,
    CORRECTION_TRUST,
    COUNT_TRUST,
    ENERGY,
    score,
)
from streamnb.statistics.classes import LABELS, add_label
from streamnb.statistics.forgetting import EPOCH_OVER, epoch_is_over, gain, tick
from streamnb.statistics.index import find_all
from streamnb.statistics.layout import HALF_LIFE, Rows
from streamnb.statistics.maths import softmax
from streamnb.statistics.rows import affordable, has_room
from streamnb.statistics.walks import total_count

COUNT_TRUST_RATE = 1.3
CORRECTION_TRUST_RATE = 0.15
LEAST_COUNT_TRUST = -3.0  # Counts that have come to mean the opposite still say something.
LEAST_CORRECTION_TRUST = 0.2
BIAS_RATE = 0.2
INITIAL_ENERGY = 0.1

# Rates fall as energies grow. These ceilings keep the model able to change its mind.
MOST_ENERGY = 1000.0
FORGETFUL_ENERGY = 30.0  # With a half-life the first ceiling is this, plus a hundredth of it.

# Under those ceilings a heavier label's step would wreck the trusts for good. It counts in full.
MOST_STEP_WEIGHT = 10.0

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


@inline
def _step_classes(
    totals: Array, knobs: Array, label: int, weight: float, half_life: int, work: Work, out: Array
) -> float:
    """Step the trusts and biases, and write the gradient to `out`. Returns its square."""
    most_energy = min(MOST_ENERGY, FORGETFUL_ENERGY + half_life / 100 if half_life else math.inf)
    weight = min(weight, MOST_STEP_WEIGHT)
    work.scores[label] -= 1
    by_counts = by_correction = squares = 0.0
    for other in range(len(work.scores)):
        gradient = out[at(other)] = work.scores[at(other)] * weight
        by_counts += gradient * work.counted[at(other)]
        by_correction += gradient * work.corrected[at(other)]
        squares += gradient * gradient
    for other in range(len(work.scores)):  # Without sums, so that it is vectorised.
        gradient = work.scores[at(other)] * weight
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
    update = updates.new_update(work)
    for number in range(first, len(labels)):
        label, weight = labels[number], weights[number]
        if weight and epoch_is_over(rows):
            return number, EPOCH_OVER, 0
        start, stop = features.ends[number], features.ends[number + 1]
        find_all(rows, features.keys, start, stop, len(work.scores), work.found)
        message = features.keys[start:stop]
        learned, cost = affordable(rows, work.found.sizes, len(message), 1 + updates.RIVALS)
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
            wanted = updates.choose_rivals(work.scores, label, update.wanted)
            half_life = rows.state[HALF_LIFE]
            squares = _step_classes(totals, knobs, label, weight, half_life, work, update.gradient)
            updates.size_steps(rows, learned, squares, work, update)
            updates.step_and_count(rows, message[:learned], wanted, stored, live, work, update)
        else:
            updates.count_only(rows, message[:learned], label, stored, live, work, update)
        add_label(totals, label, stored, stored * learned)
        tick(rows)
    return len(labels), 0, 0


@kernel
def step_back(
    rows: Rows, totals: Array, knobs: Array, features: Features, label: int, weight: float
) -> None:
    """Roughly undo the step of a label whose counts have just been subtracted."""
    work = new_work(features, totals.shape[1])
    message = features.keys[features.ends[0] : features.ends[1]]
    find_all(rows, message, signed(0), len(message), len(work.scores), work.found)
    unit = gain(rows)
    if not score(rows, totals, knobs, message, set_ratios(totals, unit, work), work):
        return
    softmax(work.scores)
    work.scores[label] -= 1
    scale = weight / updates.length(work.strength, len(message))
    for feature in range(len(message)):
        row = work.found.rows[feature]
        if total_count(rows, row) < LASTING_COUNT * unit:
            energy = rows.cells[row].energy / unit**2 + updates.INITIAL_FEATURE_ENERGY
            step = min(scale * work.strength[feature] / math.sqrt(energy), unit)
            for cell in range(row + 1, row + 1 + rows.cells[row].size):
                rows.cells[cell].weight += step * work.scores[rows.cells[cell].label]
