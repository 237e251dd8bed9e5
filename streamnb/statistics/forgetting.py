"""Forgetting without touching old counts: new ones are stored ever larger instead.

The table's clock counts labels. A stored number is its true value times the gain, which doubles
each half-life. Now and then one walk divides the gain out, and a new epoch begins.
"""

from streamnb.jit import inline, kernel
from streamnb.statistics.layout import CLOCK, EPOCH, HALF_LIFE, Rows

EPOCH_HALF_LIVES = 8

# What a kernel returns in place of the cells that it lacks, when it stops for a new epoch.
EPOCH_OVER = -1


@kernel
def gain_at(half_life: int, elapsed: int) -> float:
    return float(2.0 ** (elapsed / half_life)) if half_life else 1.0


@inline
def gain(rows: Rows) -> float:
    return gain_at(rows.state[HALF_LIFE], rows.state[CLOCK] - rows.state[EPOCH])


@inline
def epoch_is_over(rows: Rows) -> bool:
    elapsed = rows.state[CLOCK] - rows.state[EPOCH]
    return bool(0 < EPOCH_HALF_LIVES * rows.state[HALF_LIFE] <= elapsed)


@inline
def tick(rows: Rows) -> None:
    rows.state[CLOCK] += 1
