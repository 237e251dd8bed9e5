"""Where a table starts, and whether it has a header."""

from collections import Counter

from .. import names
from ..reading import Reading
from .cells import is_number
from .rows import Row, filled, trimmed

_MAX_TITLE_ROWS = 20


def find_start(rows: list[Row], reading: Reading) -> tuple[int, bool]:
    """How many title rows come first, and whether a header follows them."""
    given = reading.given_names
    known = [*(name for name in given if not name.isdecimal()), *names.TEXT, *names.LABEL]
    usual = Counter(map(filled, rows[::-1])).most_common(1)[0][0]
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    # A title fills fewer cells than the rows of the table.
    whole = (at for at, row in enumerate(rows[:_MAX_TITLE_ROWS]) if filled(row) >= usual)
    for at, row in enumerate(rows[: next(whole, 0) + 1]):
        if names.find(known, row) is not None and (filled(row) > 1 or usual == 1):
            return at, reading.header is not False
    wide = (at for at, row in enumerate(rows[:_MAX_TITLE_ROWS]) if filled(row) >= min(usual, 2))
    at = next(wide, 0)
    while at + 1 < min(len(rows), _MAX_TITLE_ROWS) and len(rows[at]) < width:
        at += 1
    if reading.header is not None:
        return at * reading.header, reading.header
    named = given or reading.known_features
    by_number = bool(named) and all(map(str.isdecimal, named))
    header = _is_header(trimmed(rows[at]), rows[at + 1 :], by_number)
    return at * header, header


def _is_header(row: Row, below: list[Row], by_number: bool) -> bool:
    if len(row) > 1 and row == list(map(str, range(len(row)))) and row not in below:
        return len(row) > 2 or not any(other[:1] == ["0"] for other in below[1:])
    columns = [[r[at].strip().casefold() for r in below if at < len(r)] for at in range(len(row))]
    for cell, column in zip(row, columns, strict=True):
        if is_number(cell) or len(cell.split()) > 5 or (cell and cell.casefold() in column):
            return False
    stands_out = (c and (all(map(is_number, c)) or 2 * len(set(c)) <= len(c)) for c in columns)
    return any(stands_out) or (len(row) > 1 and not by_number)


def has_row_numbers(header: Row, rows: list[Row]) -> bool:
    """R numbers the rows in a first column that has no cell in the header."""
    numbers = {row[0] for row in rows if len(row) == len(header) + 1 and row[0].isdecimal()}
    spills = any(len(trimmed(row)) > len(header) for row in rows)
    return len(numbers) == len(rows) > 2 and spills and names.find(names.ID, header[:1]) is None
