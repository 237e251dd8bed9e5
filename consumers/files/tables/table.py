"""From the rows of a table to records, a column at a time."""

import functools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, repeat
from operator import itemgetter
from typing import Any

import msgspec

from ...decoder import reason_of
from ...records import RECORD_TYPES, Example
from ..reading import BadRow, FileBatch, Found, Reading
from .cells import NO_VALUE, decimal_mark, stray_category, value_of
from .footer import without_totals
from .layout import Layout, find_layout
from .rows import Row, Rows
from .shape import Shape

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


class _Table:
    def __init__(self, layout: Layout, name: str, reading: Reading, delimiter: str) -> None:
        self._layout, self._name, self._reading = layout, name, reading
        self._type = RECORD_TYPES[reading.labeled]
        self._shape = Shape(layout, delimiter)
        numeric = [*layout.features.values(), *layout.extras.values()]
        cells = chain.from_iterable(map(layout.cells, numeric))
        decimal = reading.decimal or decimal_mark(cells, name, delimiter)
        self._value = functools.lru_cache(_CACHED_CELLS)(lambda cell: value_of(cell, decimal))
        if reading.labeled is not False and "weight" in layout.extras:
            log.info("%s: the column weight says how much each label counts.", name)
        for column, at in layout.features.items():
            if odd := stray_category(dict.fromkeys(layout.cells(at))):
                log.warning("%s: %s in column %s is a category, not a number.", name, odd, column)

    def read(self, part: Rows) -> Iterator[Found]:
        lines, rows, bad = self._shape.fit(part)
        yield from (BadRow(self._name, *row) for row in bad)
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
