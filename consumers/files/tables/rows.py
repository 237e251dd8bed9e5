"""The rows of a table, with every cell as text."""

from collections.abc import Sequence
from typing import NamedTuple

Row = list[str]


class Rows(NamedTuple):
    lines: Sequence[int]
    rows: list[Row]
    bad: Sequence[tuple[int, str]] = ()  # Lines, with reasons.


def filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def trimmed(row: Row) -> Row:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)]
