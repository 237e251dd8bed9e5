"""Leaves out the row of totals under a table."""

import logging
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ..reading import Reading
from .cells import looks_like_number
from .layout import Layout
from .rows import Row, Rows, filled

_FOOTER_ROWS = 5
_COUNT = re.compile(r"\(?[\d.,]{0,20} ?(rows|records|items|messages|count|条|條)?\)?", re.I)
_TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|итого|[合总總][计計])"
    rf" ?[:：]? ?{_COUNT.pattern}:?",
    re.IGNORECASE,
)

log = logging.getLogger("streamnb")


def without_totals(
    parts: Iterable[Rows], layout: Layout, name: str, reading: Reading
) -> Iterator[Rows]:
    """What may be a footer waits for the next part, which shows that the table goes on."""
    held: dict[int, Row] = {}
    for part in parts:
        if held:
            part = Rows([*held, *part.lines], [*held.values(), *part.rows], part.bad)
        start = _footer_start(part.rows, layout, reading)
        footer = zip(part.lines[start:], part.rows[start:], strict=True)
        if held := {line: row for line, row in footer if filled(row)}:
            part = Rows(part.lines[:start], part.rows[:start], part.bad)
        yield part
    for line, row in held.items():
        if _is_total(row, layout, reading):
            log.info("%s: line %d is left out as a row of totals.", name, line)
        else:
            yield Rows([line], [row])


def _footer_start(rows: list[Row], layout: Layout, reading: Reading) -> int:
    """The first of the totals that have only notes of one cell below them, or else the end."""
    start = len(rows)
    for at in islice((at for at in reversed(range(start)) if any(rows[at])), _FOOTER_ROWS):
        if _is_total(rows[at], layout, reading) and not _has_class(rows, at, layout, reading):
            start = at
        elif filled(rows[at]) > 1:
            break
    return start


def _is_total(row: Row, layout: Layout, reading: Reading) -> bool:
    cells = {at: cell.strip() for at, cell in enumerate(row) if cell.strip()}
    title, *sums = cells.values() or [""]
    if not _TOTAL.fullmatch(title):
        return False
    if not sums:  # In the text column it is a message, unless that would need a label.
        return min(cells) not in layout.text or (layout.label is not None and bool(reading.labeled))
    return all(looks_like_number(c) or _COUNT.fullmatch(c) for c in sums)


def _has_class(rows: list[Row], at: int, layout: Layout, reading: Reading) -> bool:
    """Whether other records have the row's label, which makes a message of "total,1"."""
    others = (r for r in [*layout.sample, *rows[:at]] if not _is_total(r, layout, reading))
    known = layout.labels(others) | set(filter(_TOTAL.fullmatch, layout.labels(rows[:at])))
    return not known.isdisjoint(layout.labels([rows[at]]) - {""})
