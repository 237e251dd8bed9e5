"""Which columns of a table hold what."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from streamnb.errors import SettingsError
from streamnb.spelling import folded

from .. import names
from ..reading import Reading
from .header import find_start, has_row_numbers
from .rows import Row, Rows, filled, trimmed

_SAMPLE_ROWS = 1000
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

    def cells(self, column: int) -> list[str]:
        return [row[column] for row in self.sample if column < len(row)]

    def labels(self, rows: Iterable[Row]) -> set[str]:
        at = self.label
        return {folded(row[at]) for row in rows if at is not None and at < len(row)}


def _is_prose(cells: Sequence[str]) -> bool:
    wordy = [c for c in set(cells) if c.count(" ") >= 2 or (len(c) > 5 and max(c) >= "\u2e80")]
    return 2 * len(wordy) > len(cells) > 0


def find_layout(head: Rows, file: str, reading: Reading) -> Layout | None:
    """None if all the rows are empty."""
    pairs = zip(head.lines[:_SAMPLE_ROWS], head.rows, strict=False)
    by_line = {line: row for line, row in pairs if filled(row)}
    if not by_line:
        return None
    lines, rows = list(by_line), list(by_line.values())
    titles, has_header = find_start(rows, reading)
    header = trimmed(rows[titles]) if has_header else []
    sample = rows[titles + has_header :]
    if header and has_row_numbers(header, sample):
        header = ["", *header]
    width = len(header) or Counter(len(trimmed(row)) for row in sample).most_common(1)[0][0]
    given = reading.given_names
    width = max([width, *(int(n) for n in given if n.isdecimal() and int(n) <= len(rows[titles]))])
    titled = [cell.strip() for cell in header] + [""] * (width - len(header))
    columns = [name or str(at + 1) for at, name in enumerate(titled)]
    if titles or (header and all(map(str.isdecimal, given)) and given):
        log.info("%s: line %d is read as the header; --no-header overrules.", file, lines[titles])
    first_line = lines[titles] + 1 if has_header else 0
    layout = Layout(first_line, header, columns, sample, [], None, None, {}, {})
    return _with_roles(layout, file, reading)


def _check_against_model(
    layout: Layout, has_text: bool, features: dict[str, int], file: str, reading: Reading
) -> None:
    known = reading.known_features
    absent = sorted(known - {*features, *["text"] * has_text})
    if not absent:
        return
    problem = f"the model learned {names.listed(absent, 10)}, which {file} does not give"
    # Without a header, one column less may have moved all the others.
    shifted = not (layout.header or reading.given_names) and any(map(str.isdecimal, absent))
    if shifted or len(absent) == len(known):
        raise SettingsError(f"{problem}; give --text-field or --feature-field NAME=COLUMN")
    log.warning("%s; see --text-field and --feature-field.", problem[0].upper() + problem[1:])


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
    index = [at for at, cell in enumerate(layout.header) if _INDEX.fullmatch(cell)]
    if not text and (at := usual(names.TEXT, taken)) is not None:
        text = [at]
        unused = [c for n, c in enumerate(columns) if n not in (at, *taken, *index)]
        empty = layout.cells(at).count("")
        if reading.labeled and unused and not features and 2 * empty > len(layout.sample):
            way_out = f"{columns[at]} is mostly empty, so give --text-field or --feature-field"
            raise names.missing(file, "clear text column", listed, way_out)
    if label is None and reading.needs_label_field:
        also = "" if text or features else " and --text-field"
        raise names.missing(file, "label column", listed, f"give --label-field{also}")
    if not text and not features:
        others = [at for at in range(len(columns)) if at not in taken + index]
        prose = [at for at in others if _is_prose(layout.cells(at))]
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
    if reading.labeled is False:
        _check_against_model(layout, bool(text), features, file, reading)
    else:
        reading.known_features.update(features)
    used = [*taken, *text, *features.values()]
    # Without text, a column such as "weight" is one more feature.
    extras = {name: at for name in _EXTRAS if text and (at := usual([name], used)) is not None}
    return layout._replace(text=text, label=label, id=id_at, features=features, extras=extras)
