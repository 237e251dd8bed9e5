"""How one label changes the rows of its message's features in the default model.

Features that lack a cell wait for a second loop, so that the processor has little to guess.
"""

import math
from typing import NamedTuple

import numpy as np

from streamnb.jit import Array, allocator, at, inline
from streamnb.models.default.evidence import Work
from streamnb.statistics.forgetting import gain
from streamnb.statistics.layout import Rows
from streamnb.statistics.rows import add_cell, claim, make_room

INITIAL_FEATURE_ENERGY = 0.05
MOST_FEATURE_ENERGY = 5.0  # A floor on the rate, so that a feature can come to mean the opposite.

# Only the likeliest wrong classes gain a cell in each row, which keeps rows short.
RIVALS = 3
RIVAL_PROBABILITY = 0.05
_ONE_FOUND = 256  # A class's mark is its own bit plus this, so that a sum also counts them.


class Update(NamedTuple):
    """Scratch space for one label."""

    wanted: Array  # The label and then its rivals, which every row must have a cell for.
    marks: Array  # By class.
    gradient: Array  # By class.
    steps: Array  # By feature.
    lacking: Array  # The features that lack a cell,
    had: Array  # and the sum of the marks that each has. `count_only` lists its cells here.


@allocator
def new_update(work: Work) -> Update:
    classes, features = len(work.scores), len(work.found.rows)
    return Update(
        np.empty(RIVALS + 2, np.int64),
        np.zeros(classes, np.int64),
        np.empty(classes, np.float32),
        np.empty(features, np.float32),
        np.empty(features + 1, np.int64),
        np.empty(features + 1, np.int64),
    )


@inline
def choose_rivals(probabilities: Array, label: int, wanted: Array) -> int:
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


@inline
def count_only(
    rows: Rows, message: Array, label: int, weight: float, live: int, work: Work, update: Update
) -> None:
    cells, ready, waiting = rows.cells, 0, 0
    for feature in range(len(message)):
        row, size = work.found.rows[at(feature)], work.found.sizes[at(feature)]
        # Only the first two cells are tried here. A row with one cell has it tried twice.
        place = min(1 + (cells[at(row + 1)].label != label), size)
        is_ready = (cells[at(row + place)].label == label) & (size > 0)
        update.had[at(ready)], update.lacking[at(waiting)] = row + place, feature
        ready, waiting = ready + is_ready, waiting + (not is_ready)
    for cell in update.had[:ready]:
        cells[at(cell)].count += weight
    for feature in update.lacking[:waiting]:
        row = work.found.rows[at(feature)]
        cells[at(row)].energy *= work.found.sizes[at(feature)] > 0  # If unlearned, it starts anew.
        cells[at(claim(rows, message[at(feature)], row, label, live)[1])].count += weight


@inline
def length(strengths: Array, count: int) -> float:
    squares = 0.0
    for feature in range(count):
        squares += strengths[at(feature)] ** 2
    return math.sqrt(squares)


@inline
def size_steps(rows: Rows, count: int, squares: float, work: Work, update: Update) -> None:
    """AdaGrad's step for each feature. Its strength gives way to its new energy."""
    # Weights are stored at the gain of forgetting, and energies at its square.
    unit, single = gain(rows), np.float32
    scale = unit / length(work.strength, count)
    least, most = single(INITIAL_FEATURE_ENERGY * unit**2), single(MOST_FEATURE_ENERGY * unit**2)
    to_energy, to_step = single(scale**2 * squares), single(unit * scale)
    for feature in range(count):
        energy = rows.cells[at(work.found.rows[at(feature)])].energy
        update.steps[at(feature)] = energy * single(work.found.sizes[at(feature)] > 0)
    for feature in range(count):  # A loop of its own, so that it is vectorised.
        strength = work.strength[at(feature)]
        energy = min(update.steps[at(feature)] + strength * strength * to_energy, most)
        update.steps[at(feature)] = strength * to_step / np.sqrt(energy + least)
        work.strength[at(feature)] = energy


@inline
def step_and_count(
    rows: Rows, message: Array, classes: int, weight: float, live: int, work: Work, update: Update
) -> None:
    """Step each feature's weights, and count it for the first of the wanted `classes`."""
    cells, marks, gradient, wanted = rows.cells, update.marks, update.gradient, update.wanted
    for place in range(classes):
        marks[at(wanted[place])] = (1 << place) + _ONE_FOUND
    waiting = 0
    for feature in range(len(message)):
        row, step = work.found.rows[at(feature)], update.steps[at(feature)]
        had = own = 0
        for cell in range(row + 1, row + 1 + work.found.sizes[at(feature)]):
            entry = cells[at(cell)]
            entry.weight -= step * gradient[entry.label]
            had += marks[entry.label]
            own = cell if entry.label == wanted[0] else own
        cells[at(own)].count += weight * (own > 0)
        cells[at(row)].energy = work.strength[at(feature)] * np.float32(row > 0)
        update.lacking[at(waiting)], update.had[at(waiting)] = feature, had
        waiting += had < classes * _ONE_FOUND
    for number in range(waiting):
        feature, had = at(update.lacking[at(number)]), update.had[at(number)]
        missing = classes - had // _ONE_FOUND
        row = make_room(rows, message[feature], work.found.rows[feature], missing, live)
        cells[at(row)].energy = work.strength[feature]
        for place in range(classes):
            if not had >> place & 1:
                entry = cells[at(add_cell(rows, row, wanted[place]))]
                entry.weight = -update.steps[feature] * gradient[at(wanted[place])]
                entry.count = 0.0 if place else weight
    for place in range(classes):
        marks[at(wanted[place])] = 0
