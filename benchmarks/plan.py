"""How much work a run does."""

from typing import NamedTuple


class Plan(NamedTuple):
    records: int | None  # Read from each data set. None is all of them.
    single_records: int  # Passed one at a time, which some peers are too slow to do for all.
    repeat_seconds: float  # A library call repeats for this long, and its best round counts.
    topic_records: int  # The input topic is filled to the first of these two limits.
    topic_bytes: int
    watch_seconds: float  # The longest that one program's output topic is watched.
    file_rows: int  # Or fewer, to stay within `topic_bytes`. Memory is also measured on ten times.
    turns: int  # The contenders take this many, one after another.
    rounds: int  # Of two rates that are too close to compare from one run each.


FULL = Plan(
    records=None,
    single_records=2000,
    repeat_seconds=0.4,
    topic_records=1_000_000,
    topic_bytes=250_000_000,
    watch_seconds=4,
    file_rows=1_000_000,
    turns=3,
    rounds=5,
)
QUICK = Plan(
    records=500,
    single_records=50,
    repeat_seconds=0,
    topic_records=60_000,
    topic_bytes=10_000_000,
    watch_seconds=0.5,
    file_rows=2000,
    turns=1,
    rounds=1,
)
