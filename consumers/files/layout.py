"""Where a table's header is, and which columns hold what."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from . import names
from .cells import is_number
from .delimited import Row, Rows
from .reading import Reading

_SAMPLE_ROWS = 1000
_MAX_TITLE_ROWS = 20
_EXTRAS = ("weight", "source", "retract")
_INDEX = re.compile(r"|Unnamed: 0(\.\d+)*|__index_level_\d+__")  # As pandas names it.

log = logging.getLogger("streamnb")


class Layout(NamedTuple):
    first_line: int  # Of the data.
    header: Row  # Empty if there is none.
    columns: list[str]  # Names, or numbers from 1.
    sample: list[Row]
    text: list[int]
    label: int | None
    id: int | None
    features: dict[str, int]
    extras: dict[str, int]


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def _trimmed(row: Row) -> Row:
    return row[: max((at + 1 for at, cell in enumerate(row) if cell.strip()), default=0)]


def given_names(reading: Reading) -> list[str]:
    fields = reading.fields
    return list(filter(None, [*fields.text, fields.label, fields.id, *fields.features.values()]))


def _start(rows: list[Row], reading: Reading) -> tuple[int, bool]:
    """How many title rows come first, and whether a header follows them."""
    given = given_names(reading)
    known = [*(name for name in given if not name.isdecimal()), *names.TEXT, *names.LABEL]
    usual = Counter(map(_filled, rows[::-1])).most_common(1)[0][0]
    width = Counter(map(len, rows[::-1])).most_common(1)[0][0]
    # A title fills fewer cells than the rows of the table.
    whole = (at for at, row in enumerate(rows[:_MAX_TITLE_ROWS]) if _filled(row) >= usual)
    for at, row in enumerate(rows[: next(whole, 0) + 1]):
        if names.find(known, row) is not None and (_filled(row) > 1 or usual == 1):
            return at, reading.header is not False
    wide = (at for at, row in enumerate(rows[:_MAX_TITLE_ROWS]) if _filled(row) >= min(usual, 2))
    at = next(wide, 0)
    while at + 1 < min(len(rows), _MAX_TITLE_ROWS) and len(rows[at]) < width:
        at += 1
    if reading.header is not None:
        return at * reading.header, reading.header
    by_number = bool(given) and all(map(str.isdecimal, given))
    header = _is_header(_trimmed(rows[at]), rows[at + 1 :], by_number)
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


def _has_row_numbers(header: Row, rows: list[Row]) -> bool:
    """R numbers the rows in a first column that has no cell in the header."""
    numbers = {row[0] for row in rows if len(row) == len(header) + 1 and row[0].isdecimal()}
    spills = any(len(_trimmed(row)) > len(header) for row in rows)
    return len(numbers) == len(rows) > 2 and spills and names.find(names.ID, header[:1]) is None


def _is_prose(cells: Sequence[str]) -> bool:
    wordy = [c for c in set(cells) if c.count(" ") >= 2 or (len(c) > 5 and max(c) >= "\u2e80")]
    return 2 * len(wordy) > len(cells) > 0


def find_layout(head: Rows, file: str, reading: Reading) -> Layout | None:
    """None if all the rows are empty."""
    pairs = zip(head.lines[:_SAMPLE_ROWS], head.rows, strict=False)
    lines, rows = [], []
    for line, row in pairs:
        if _filled(row):
            lines.append(line)
            rows.append(row)
    if not rows:
        return None
    titles, has_header = _start(rows, reading)
    header = _trimmed(rows[titles]) if has_header else []
    sample = rows[titles + has_header :]
    if header and _has_row_numbers(header, sample):
        header = ["", *header]
    width = len(header) or Counter(len(_trimmed(row)) for row in sample).most_common(1)[0][0]
    given = given_names(reading)
    width = max([width, *(int(n) for n in given if n.isdecimal() and int(n) <= len(rows[titles]))])
    titled = [cell.strip() for cell in header] + [""] * (width - len(header))
    columns = [name or str(at + 1) for at, name in enumerate(titled)]
    if titles or (header and all(map(str.isdecimal, given)) and given):
        log.info("%s: line %d is read as the header; --no-header overrules.", file, lines[titles])
    first_line = lines[titles] + 1 if has_header else 0
    layout = Layout(first_line, header, columns, sample, [], None, None, {}, {})
    return _with_roles(layout, file, reading)


def _with_roles(layout: Layout, file: str, reading: Reading) -> Layout:
    fields, columns = reading.fields, layout.columns
    listed = columns if layout.header else [f"columns 1 to {len(columns)}, which have no header"]

    def place(name: str) -> int:
        at = names.find([name], columns)
        if at is None and name.isdecimal() and 0 < int(name) <= len(columns):
            return int(name) - 1
        if at is None:
            raise names.missing(file, f"column {name!r}", listed, "give a name or a number from 1")
        return at

    def usual(wanted: Sequence[str], taken: Sequence[int | None]) -> int | None:
        return names.find(wanted, ["" if at in taken else c for at, c in enumerate(columns)])

    text = list(map(place, fields.text))
    features = {name: place(column) for name, column in fields.features.items()}
    # Without its label, a table may still have a feature with a label's name, such as "category".
    known = set(map(names.plain, reading.known_features))
    learned = [at for at, column in enumerate(columns) if names.plain(column) in known]
    not_label = [*text, *features.values(), *(learned if reading.labeled is False else [])]
    label = place(fields.label) if fields.label else usual(names.LABEL, not_label)
    id_at = place(fields.id) if fields.id else usual(names.ID, [*text, label])
    taken = [label, id_at, *features.values()]
    if not text and (at := usual(names.TEXT, taken)) is not None:
        text = [at]
    if label is None and reading.needs_label_field:
        also = "" if text or features else " and --text-field"
        raise names.missing(file, "label column", listed, f"give --label-field{also}")
    if not text and not features:
        index = [at for at, cell in enumerate(layout.header) if _INDEX.fullmatch(cell)]
        others = [at for at in range(len(columns)) if at not in taken + index]
        prose = [a for a in others if _is_prose([row[a] for row in layout.sample if a < len(row)])]
        if len(columns) == 1 and others:
            text = others
        elif prose or not others:
            guess = f", perhaps {columns[prose[0]]:.40}," if prose else ""
            way_out = f"give --text-field{guess} or --feature-field"
            raise names.missing(file, "text column", listed, way_out)
        else:
            twice = {name for name, count in Counter(columns).items() if count > 1}
            features = {columns[at] + f".{at + 1}" * (columns[at] in twice): at for at in others}
    features = names.respelled(features, reading.known_features)
    reading.known_features.update(features)
    used = [*taken, *text, *features.values()]
    # Without text, a column such as "weight" is one more feature.
    extras = {name: at for name in _EXTRAS if text and (at := usual([name], used)) is not None}
    return layout._replace(text=text, label=label, id=id_at, features=features, extras=extras)
