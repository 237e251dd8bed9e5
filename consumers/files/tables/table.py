"""From the rows of a table to records, a column at a time."""

import functools
import logging
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any

import msgspec

from ...decoder import reason_of
from ...records import RECORD_TYPES, Example, folded
from ..reading import BadRow, FileBatch, Found, Reading
from .cells import NO_VALUE, decimal_mark, is_adorned_number, value_of
from .footer import without_totals
from .layout import Layout, find_layout
from .rows import Row, Rows

_CACHED_CELLS = 1 << 14

log = logging.getLogger("streamnb")


def read_table(
    parts: Iterable[Rows],
    name: str,
    reading: Reading,
    delimiter: str = ",",
    layout: Layout | None = None,
) -> Iterator[Found]:
    """Without a `layout`, the first part that is not empty shows it."""
    parts = iter(parts)
    for first in parts:
        if layout := layout or find_layout(first, name, reading):
            table = _Table(layout, name, reading, delimiter)
            for part in without_totals(chain([first], parts), layout, name, reading):
                yield from table.read(part)
        else:
            yield from (BadRow(name, *bad) for bad in first.bad)


def _spelling(row: Row) -> Row:
    return [folded(cell.removeprefix("\ufeff")).strip('"') for cell in row]


class _Table:
    def __init__(self, layout: Layout, name: str, reading: Reading, delimiter: str) -> None:
        self._layout, self._name, self._reading, self._delimiter = layout, name, reading, delimiter
        self._type = RECORD_TYPES[reading.labeled]
        self._width = len(layout.columns)
        self._header = _spelling(layout.header)
        cases = (str, str.lower, str.upper, str.title)
        # In a table of one column, a row like the header may be a message.
        self._header_ends = {case(cell) for cell in layout.header[1:][-1:] for case in cases}
        self._cells = statistics.mode([*map(len, layout.sample), self._width][::-1])
        usual = [row for row in layout.sample if len(row) == self._cells]
        self._labels = layout.labels(usual)
        numeric = [*layout.features.values(), *layout.extras.values()]
        cells = (row[at] for row in layout.sample for at in numeric if at < len(row))
        decimal = reading.decimal or decimal_mark(cells, name, delimiter)
        self._value = functools.lru_cache(_CACHED_CELLS)(lambda cell: value_of(cell, decimal))
        self._used = [*layout.text, *numeric, *{layout.label, layout.id} - {None}]
        if reading.labeled is not False and "weight" in layout.extras:
            log.info("%s: the column weight says how much each label counts.", name)
        for column, at in layout.features.items():
            seen = dict.fromkeys(row[at] for row in layout.sample if at < len(row))
            if odd := next(filter(is_adorned_number, seen), None):
                log.warning("%s: %s in column %s is a category, not a number.", name, odd, column)

    def read(self, part: Rows) -> Iterator[Found]:
        yield from (BadRow(self._name, *bad) for bad in part.bad)
        lines, rows = part.lines, part.rows
        if not self._is_regular(lines, rows):
            pairs, lines, rows = zip(lines, rows, strict=True), [], []
            for line, row in pairs:
                if line < self._layout.first_line or not "".join(row).strip():
                    continue
                try:
                    row = self._fitted(row)
                except ValueError as error:
                    yield BadRow(self._name, line, str(error))
                    continue
                # Files that were joined repeat the header.
                if row[-1] not in self._header_ends or _spelling(row) != self._header:
                    lines.append(line)
                    rows.append(row)
        try:
            yield self._batch(lines, rows)
        except ValueError:
            good = {}
            for line, row in zip(lines, rows, strict=True):
                try:
                    self._batch([line], [row])
                    good[line] = row
                except ValueError as error:
                    yield BadRow(self._name, line, reason_of(error))
            yield self._batch(list(good), list(good.values()))

    def _is_regular(self, lines: Sequence[int], rows: list[Row]) -> bool:
        return (
            set(map(len, rows)) == {self._width}
            and lines[0] >= self._layout.first_line
            and all(map(str.strip, map(itemgetter(self._used[0]), rows)))
            and self._header_ends.isdisjoint(map(itemgetter(-1), rows))
        )

    def _fitted(self, row: Row) -> Row:
        """The row at the table's width. A last column of text takes what spills over."""
        width = self._width
        spills = any(map(str.strip, row[width:]))
        if spills and width - 1 in self._layout.text:
            spilled = self._delimiter.join(row[width - 1 :]).rstrip(self._delimiter)
            return [*row[: width - 1], spilled]
        if spills or self._is_shifted(row) or len(row) <= max(self._used):  # type: ignore[type-var,operator]
            raise ValueError(f"the row has {len(row)} cells, and the table has {width} columns")
        return row[:width] + [""] * (width - len(row))

    def _is_shifted(self, row: Row) -> bool:
        """Whether a stray delimiter moved part of a text into the label, and spilled only a gap."""
        at = self._layout.label
        return (
            at is not None and len(row) == self._cells + 1 and folded(row[at]) not in self._labels
        )

    def _batch(self, lines: Sequence[int], rows: list[Row]) -> FileBatch:
        layout, fields = self._layout, self._reading.fields

        def column(at: int) -> Iterator[str]:
            return map(itemgetter(at), rows)

        labels: list[Iterable[str | None]] = []
        if self._reading.labeled is not False:
            fixed = fields.fixed_label or (layout.label is None and self._reading.default_label)
            cells = [fixed or ""] * len(rows)
            if not fixed and layout.label is not None:
                cells = list(column(layout.label))
            meanings = {cell: self._label(cell) for cell in set(cells)}
            if "" in meanings.values():
                kept = [meanings[cell] != "" for cell in cells]
                return self._batch(list(compress(lines, kept)), list(compress(rows, kept)))
            labels = [map(meanings.__getitem__, cells)]
        ids: Iterable[Any] = repeat(None, len(rows))
        if layout.id is not None:
            ids = list(map(str.strip, column(layout.id)))
            ids = ids if all(ids) else [cell or None for cell in ids]
        texts: Iterable[Any] = column(layout.text[0]) if layout.text else repeat(None)
        if len(layout.text) > 1:
            texts = map("\n".join, map(itemgetter(*layout.text), rows))
        features: Iterable[Any] = repeat(None)
        if layout.features:
            values = zip(
                *(map(self._value, column(a)) for a in layout.features.values()), strict=True
            )
            features = map(dict, map(zip, repeat(list(layout.features)), values))
        extras = self._extras(rows) if labels and layout.extras else []
        records = list(map(self._type, ids, texts, features, *labels, *extras))
        batch = FileBatch([self._name] * len(rows), lines, records)
        # Only predictions show the cells again, and holding them slows learning.
        return batch if labels else batch._replace(columns=layout.columns, cells=rows)

    def _label(self, cell: str) -> str | None:
        """None if it is missing, and "" to skip the row. As in JSON, 1.0 is the label 1."""
        label = re.sub(r"^(-?\d+)\.0$", r"\1", cell)
        return self._reading.fields.mapped(label) if label.strip() not in NO_VALUE else None

    def _extras(self, rows: list[Row]) -> list[list[Any]]:
        columns = []
        for name in ("weight", "source", "retract"):
            at = self._layout.extras.get(name)
            values = [None if at is None else self._value(row[at]) for row in rows]
            kind = Example.__annotations__[name]
            try:
                columns.append(msgspec.convert(values, list[kind], strict=False))  # type: ignore[valid-type]
            except msgspec.ValidationError as error:
                raise ValueError(f"{name}: {str(error).partition(' - at')[0]}") from None
        return columns
