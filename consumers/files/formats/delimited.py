"""The rows of CSV and TSV files, read so that a stray quote costs one row at most."""

import contextlib
import csv
import functools
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from streamnb.errors import InputError
from streamnb.spelling import folded

from ...records import MAX_RECORD_BYTES, TOO_LARGE
from ..inputs.lines import peeked
from ..reading import Found, Reading
from ..tables.layout import Layout, find_layout
from ..tables.rows import Row, Rows
from ..tables.table import read_table
from .dialect import SAMPLE_ROWS, sniff, text_lines

_MAX_RESCANNED = 8 * MAX_RECORD_BYTES
_CUT_SHORT = "unexpected end of data"
_UNCLOSED = "a quote is not closed"


def read_delimited(blocks: Iterable[bytes], name: str, reading: Reading) -> Iterator[Found]:
    head, blocks = peeked(blocks, b"")
    delimiter = reading.delimiter or sniff(head, reading.given_names).delimiter
    layout = find_layout(next(_Splitter(delimiter).split([head])), name, reading)
    is_row = layout and functools.partial(_is_row, layout, layout.labels(layout.sample), delimiter)
    return read_table(_Splitter(delimiter, is_row).split(blocks), name, reading, delimiter, layout)


def _is_row(layout: Layout, labels: set[str], delimiter: str, row: Row) -> bool:
    """Knowing the labels tells a text of several lines from several rows."""
    width = len(layout.columns)
    if delimiter == "\t" or layout.label is None:
        return delimiter != "," and len(row) == width > 1
    at = -1 if layout.label == width - 1 else layout.label
    return len(row) >= width and folded(row[at]) in labels


class _Splitter:
    def __init__(self, delimiter: str, is_row: Callable[[Row], bool] | None = None) -> None:
        self._delimiter, self._is_row = delimiter, is_row
        self._quoted, self._spaced = True, False
        self._rescanned = 0
        self._has_long_rows = False  # Of several lines, in the last block.

    def split(self, blocks: Iterable[bytes]) -> Iterator[Rows]:
        first, damaged = 1, False
        held: list[str] = []
        for block in chain(blocks, [None]):
            lines, is_sound = text_lines(block or b"")
            lines = held + lines
            if first == 1 and self._delimiter == "\t":
                self._quoted = self._quotes_hold(lines)
            elif first == 1:
                after = [line.partition(self._delimiter)[2] for line in lines[:SAMPLE_ROWS]]
                self._spaced = all(text[0] == " " for text in after if text)
            damaged = (damaged and bool(held)) or not is_sound
            rows, used = self._parse(lines, first, last=block is None)
            first, held = first + used, lines[used:]
            suspect = damaged or len(block or b"") > MAX_RECORD_BYTES
            yield _without_damaged(rows) if suspect else rows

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
        if not self._has_long_rows:
            with contextlib.suppress(csv.Error):
                if len(rows := list(self._reader(lines))) == len(lines):
                    return Rows(range(first, first + len(rows)), rows), len(rows)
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
        self._has_long_rows = len(rows) + len(bad) < at
        return Rows(numbers, rows, bad), at

    def _bare(self, line: str) -> Row:
        return line.rstrip("\r\n").split(self._delimiter)

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether lines that two quotes join are really rows of their own."""
        first = list(islice(filter(str.strip, lines), 20))
        if self._is_row is None or len(first) < 2:
            return False
        return all(map(self._is_row, map(self._bare, first)))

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
