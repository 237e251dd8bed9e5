"""Whether lines of text are a table, and what separates its cells.

`csv.Sniffer` is misled by title rows, and CleverCSV by a TSV file of sentences with commas.
"""

import csv
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ...records import MAX_RECORD_BYTES
from .. import names
from ..reading import Reading
from ..tables.cells import is_number
from ..tables.rows import Row

SAMPLE_ROWS = 200
_DELIMITERS = "\t;|,"  # A tie goes to the one that is rarer in text.

csv.field_size_limit(4 * MAX_RECORD_BYTES)


class Dialect(NamedTuple):
    named: bool  # Whether one of the first rows has a usual column name.
    fit: float  # The share of rows that have the commonest number of cells, if that is over one.
    delimiter: str
    rows: list[Row]


def sniff(head: bytes, wanted: Sequence[str] = ()) -> Dialect:
    """The delimiter that gives known column names, or else the most even rows."""
    lines, _ = text_lines(head[: 1 << 18])
    known = [*wanted, *names.TEXT, *names.LABEL]

    def under(delimiter: str) -> Dialect:
        rows = list(islice(filter(any, csv.reader(lines, delimiter=delimiter)), SAMPLE_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        fit = max(widths.values(), default=0) / max(len(rows), 1)
        named = any(len(row) > 1 and names.find(known, row) is not None for row in rows[:10])
        return Dialect(named and fit > 0.2, fit, delimiter, rows)

    best = max(map(under, _DELIMITERS), key=lambda dialect: dialect[:2])
    return best if best.named or best.fit >= 0.5 else under(",")._replace(fit=0)


def is_table(head: bytes, reading: Reading) -> bool:
    """For a file whose name does not tell."""
    if reading.given_names or reading.delimiter or reading.header is not None:
        return True
    named, fit, delimiter, rows = sniff(head)
    if named and any(len(row) > 1 and _has_names(row) for row in rows[:10]):
        return True
    # Commas in sentences are followed by a space, and do not come equally often in every line.
    sentences = all(cell.startswith(" ") for row in rows for cell in row[1:2])
    # Chinese has no such space, so one comma a line makes a table only beside a number.
    cells = any(len(row) > 2 or any(map(is_number, row)) for row in rows)
    return fit > 0.9 and (delimiter == "\t" or (len(rows) > 2 and cells and not sentences))


def _has_names(row: list[str]) -> bool:
    usual = names.find([*names.TEXT, *names.LABEL], row) is not None
    return usual and all(len(cell.split()) <= 3 for cell in row)


def text_lines(block: bytes) -> tuple[list[str], bool]:
    """Also whether they are all valid UTF-8."""
    lines = block.splitlines(keepends=True)
    try:
        return list(map(bytes.decode, lines)), True
    except UnicodeDecodeError:
        return [line.decode(errors="surrogateescape") for line in lines], False
