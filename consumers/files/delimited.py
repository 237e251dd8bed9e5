"""The rows of CSV and TSV files, read so that a stray quote costs one row at most."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from streamnb.errors import InputError

from ..charsets import is_utf8
from ..records import MAX_RECORD_BYTES, TOO_LARGE
from . import names

Row = list[str]

_DELIMITERS = "\t;|,"  # A tie goes to the one that is rarer in text.
_SAMPLE_ROWS = 200
_MAX_RESCANNED = 8 * MAX_RECORD_BYTES
_CUT_SHORT = "unexpected end of data"
_UNCLOSED = "a quote is not closed"

csv.field_size_limit(4 * MAX_RECORD_BYTES)


class Rows(NamedTuple):
    lines: Sequence[int]
    rows: list[Row]
    bad: Sequence[tuple[int, str]] = ()  # Lines, with reasons.


class Dialect(NamedTuple):
    named: bool  # Whether one of the first rows has a usual column name.
    fit: float  # The share of rows that have the commonest number of cells, if that is over one.
    delimiter: str
    rows: list[Row]


def sniff(head: bytes, wanted: Sequence[str] = ()) -> Dialect:
    """The delimiter that gives known column names, or else the most even rows."""
    lines = _decoded(head[: 1 << 18])
    known = [*wanted, *names.TEXT, *names.LABEL]

    def under(delimiter: str) -> Dialect:
        rows = list(islice(filter(any, csv.reader(lines, delimiter=delimiter)), _SAMPLE_ROWS))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        fit = max(widths.values(), default=0) / max(len(rows), 1)
        named = any(len(row) > 1 and names.find(known, row) is not None for row in rows[:10])
        return Dialect(named and fit > 0.2, fit, delimiter, rows)

    best = max(map(under, _DELIMITERS), key=lambda dialect: dialect[:2])
    return best if best.named or best.fit >= 0.5 else under(",")._replace(fit=0)


def _decoded(block: bytes) -> list[str]:
    lines = block.splitlines(keepends=True)
    try:
        return list(map(bytes.decode, lines))
    except UnicodeDecodeError:
        return [line.decode(errors="surrogateescape") for line in lines]


class Splitter:
    def __init__(self, delimiter: str) -> None:
        self.is_row: Callable[[Row], bool] | None = None  # Set once the columns are known.
        self._delimiter = delimiter
        self._quoted, self._spaced = True, False
        self._rescanned = 0

    def split(self, blocks: Iterable[bytes]) -> Iterator[Rows]:
        first, damaged = 1, False
        held: list[str] = []
        for block in chain(blocks, [None]):
            lines = held + _decoded(block or b"")
            if first == 1 and self._delimiter == "\t":
                self._quoted = self._quotes_hold(lines)
            elif first == 1:
                after = [line.partition(self._delimiter)[2] for line in lines[:_SAMPLE_ROWS]]
                self._spaced = all(text[0] == " " for text in after if text)
            damaged = (damaged and bool(held)) or not is_utf8(block or b"")
            rows, used = self._parse(lines, first, last=block is None)
            first, held = first + used, lines[used:]
            suspect = damaged or len(block or b"") > MAX_RECORD_BYTES
            yield _without_damaged(rows) if suspect else rows

    def sample(self, head: bytes) -> Rows:
        """The first rows, to find the columns by."""
        return next(Splitter(self._delimiter).split([head]))

    def _reader(self, lines: Iterable[str]) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE
        return csv.reader(
            lines,
            delimiter=self._delimiter,
            quoting=quoting,
            skipinitialspace=self._spaced,
            strict=True,
        )

    def _quotes_hold(self, lines: list[str]) -> bool:
        """Many TSV files know no quoting, and a quote in them is only a character."""
        try:
            list(csv.reader(lines, delimiter="\t", strict=True))
        except csv.Error as error:
            return str(error) == _CUT_SHORT
        return True

    def _parse(self, lines: list[str], first: int, last: bool) -> tuple[Rows, int]:
        """Also how many lines were used: a row in quotes may go on in the next block."""
        try:
            rows = list(self._reader(lines))
            if len(rows) == len(lines):
                return Rows(range(first, first + len(rows)), rows), len(rows)
        except csv.Error:
            pass
        numbers, rows, bad, at = [], [], [], 0
        while at < len(lines):
            start, reader = at, self._reader(map(lines.__getitem__, range(at, len(lines))))
            try:
                for row in reader:
                    end = start + reader.line_num
                    if end > at + 1 and self._are_rows(lines[at:end]):
                        raise csv.Error(_UNCLOSED)
                    numbers.append(first + at)
                    rows.append(row)
                    at = end
            except csv.Error as error:
                size = sum(map(len, lines[at : start + reader.line_num]))
                if str(error) == _CUT_SHORT and not last and size <= MAX_RECORD_BYTES:
                    break
                self._rescanned += size - len(lines[at]) - 10_000
                if self._rescanned > _MAX_RESCANNED:
                    raise InputError(
                        f"by line {first + at}, too many quotes are unclosed"
                    ) from None
                if alone := self._alone(lines[at]):
                    numbers.append(first + at)
                    rows.append(alone)
                else:
                    bad.append((first + at, _UNCLOSED))
                at += 1
        return Rows(numbers, rows, bad), at

    def _bare(self, line: str) -> Row:
        return line.rstrip("\r\n").split(self._delimiter)

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether lines that two quotes join are really rows of their own."""
        rows = [self._bare(line) for line in lines[:20] if line.strip()]
        return self.is_row is not None and len(rows) > 1 and all(map(self.is_row, rows))

    def _alone(self, line: str) -> Row | None:
        """The cells of a line with quotes out of place."""
        if self._delimiter == "\t":
            return self._bare(line)
        if line.count('"') % 2:
            return None
        return next(csv.reader([line], delimiter=self._delimiter))


def _without_damaged(found: Rows) -> Rows:
    lines, rows, bad = [], [], list(found.bad)
    for line, row in zip(found.lines, found.rows, strict=True):
        if len(text := " ".join(row)) >= MAX_RECORD_BYTES:
            bad.append((line, TOO_LARGE))
        elif re.search("[\ud800-\udfff]", text):
            bad.append((line, "the row is not in the file's encoding; see --encoding"))
        else:
            lines.append(line)
            rows.append(row)
    return Rows(lines, rows, bad)
