"""Predictions as CSV beside the input's own columns, safe to open in a spreadsheet."""

import codecs
import csv
import io
import re
from collections.abc import Sequence
from typing import IO, Any

import msgspec

from streamnb.errors import SettingsError

from ..records import as_string
from .reading import FileBatch

_RECORD_COLUMNS = ("origin", "id", "text", "features")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
# A spreadsheet that splits at semicolons does not see the quotes of a later column.
_INNER_FORMULA = re.compile(r'(?<=[;\t\r\n])(?="?(=|[+\-@][\w+\-.]{1,40}[(|!]))')
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d+)*|\.\d+)([eE][+-]?\d+)?%?")


def _defused(cell: str) -> str:
    """An apostrophe makes text of what a spreadsheet would run."""
    cell = _INNER_FORMULA.sub("'", cell)
    return "'" + cell if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _cell(value: Any) -> str:
    if isinstance(value, dict | list):
        return msgspec.json.encode(value).decode()
    return "" if value is None else as_string(value)


class CsvWriter:
    def __init__(self, out: IO[bytes]) -> None:
        self._out = out
        self._columns: Sequence[str] | None = None

    def write(self, batch: FileBatch, rows: Sequence[int], predictions: Sequence[Any]) -> None:
        """`rows` are the places in the batch that the predictions belong to."""
        table, columns = [], batch.columns or _RECORD_COLUMNS
        added = {"prediction": "label", "probability": "probability", "status": "status"}
        for name in ("action", "evidence"):
            if getattr(predictions[0], name) is not msgspec.UNSET:
                added[name] = name
        if self._columns is None:
            self._columns = columns
            self._out.write(codecs.BOM_UTF8)  # Without it, Excel reads a local code page.
            table.append([*columns, *("streamnb_" * (name in columns) + name for name in added)])
        elif columns != self._columns:
            raise SettingsError(
                f"{batch.names[0]} has other columns than the file before it; predict it by itself"
            )
        for row, prediction in zip(rows, predictions, strict=True):
            record = batch.records[row]
            own = map(_cell, (prediction.origin, record.id, record.text, record.features))
            answer = (_cell(getattr(prediction, name)) for name in added.values())
            table.append([*(batch.cells[row] if batch.cells else own), *answer])
        text = io.StringIO()
        csv.writer(text).writerows(map(_defused, cells) for cells in table)
        self._out.write(text.getvalue().encode())
