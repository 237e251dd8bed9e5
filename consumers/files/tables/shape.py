"""Brings rows to their table's width, without the titles, gaps and repeats of the header."""

import statistics
from collections.abc import Sequence
from operator import itemgetter

from streamnb.spelling import folded

from .layout import Layout
from .rows import Row, Rows


def _spelling(row: Row) -> Row:
    return [folded(cell.removeprefix("\ufeff")).strip('"') for cell in row]


class Shape:
    def __init__(self, layout: Layout, delimiter: str) -> None:
        self._layout, self._delimiter = layout, delimiter
        self._width = len(layout.columns)
        self._header = _spelling(layout.header)
        cases = (str, str.lower, str.upper, str.title)
        # In a table of one column, a row like the header may be a message.
        self._header_ends = {case(cell) for cell in layout.header[1:][-1:] for case in cases}
        self._cells = statistics.mode([*map(len, layout.sample), self._width][::-1])
        self._labels = layout.labels(row for row in layout.sample if len(row) == self._cells)
        used = [*layout.text, *layout.features.values(), *layout.extras.values()]
        self._used = used + [at for at in (layout.label, layout.id) if at is not None]

    def fit(self, part: Rows) -> Rows:
        if self._is_regular(part.lines, part.rows):
            return part
        lines, rows, bad = [], [], list(part.bad)
        for line, row in zip(part.lines, part.rows, strict=True):
            if line < self._layout.first_line or not "".join(row).strip():
                continue
            try:
                row = self._fitted(row)
            except ValueError as error:
                bad.append((line, str(error)))
                continue
            # Files that were joined repeat the header.
            if row[-1] not in self._header_ends or _spelling(row) != self._header:
                lines.append(line)
                rows.append(row)
        return Rows(lines, rows, bad)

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
        if spills or self._is_shifted(row) or len(row) <= max(self._used):
            raise ValueError(f"the row has {len(row)} cells, and the table has {width} columns")
        return row[:width] + [""] * (width - len(row))

    def _is_shifted(self, row: Row) -> bool:
        """Whether a stray delimiter moved part of a text into the label, and spilled only a gap."""
        at = self._layout.label
        return (
            at is not None and len(row) == self._cells + 1 and folded(row[at]) not in self._labels
        )
