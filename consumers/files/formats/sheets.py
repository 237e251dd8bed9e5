"""Excel workbooks and Parquet files, which need the `tables` extra."""

import contextlib
import datetime
import logging
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import IO, Any

import msgspec

from streamnb.errors import InputError, SettingsError, StreamNBError

from ...records import as_string
from .. import names
from ..reading import Found, Reading
from ..tables.rows import Rows, trimmed
from ..tables.table import read_table
from .json_files import read_json

_BATCH_ROWS = 2000

log = logging.getLogger("streamnb")


@contextlib.contextmanager
def _library_errors(kind: str) -> Iterator[None]:
    try:
        yield
    except ImportError:
        raise SettingsError(f"{kind} files need `pip install 'streamnb[tables]'`") from None
    except StreamNBError:
        raise
    except Exception as error:  # On a damaged file, both libraries raise whatever they run into.
        cause = " ".join(str(error).split())
        raise InputError(f"it is not a sound {kind} file: {cause:.200}") from error


def _cell(value: Any) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else as_string(value)


def read_xlsx(file: IO[bytes], name: str, reading: Reading) -> Iterator[Found]:
    return read_table(_sheet_rows(file, name, reading.sheet), name, reading)


def _sheet_rows(file: IO[bytes], name: str, wanted: str | None) -> Iterator[Rows]:
    with _library_errors("xlsx"):
        import openpyxl
        from openpyxl.utils.escape import unescape

        with warnings.catch_warnings(action="ignore"):  # About styles, which play no part.
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        titles = [sheet.title for sheet in sheets]
        at = names.find([wanted], titles) if wanted else 0
        if at is None:
            raise names.missing(name, f"sheet {wanted!r}", titles, "check --sheet")
        if len(sheets) > 1 and not wanted:
            log.warning("%s: only the sheet %r is read; --sheet picks another.", name, titles[0])
        sheets[at].reset_dimensions()  # Some programs write a size that leaves rows out.
        values, first, width = sheets[at].iter_rows(values_only=True), 1, 0
        while rows := [[unescape(_cell(v)) for v in row] for row in islice(values, _BATCH_ROWS)]:
            rows = list(map(trimmed, rows))
            width = width or max(map(len, rows))  # A later stray cell widens only its own row.
            yield Rows(range(first, first + len(rows)), [r + [""] * (width - len(r)) for r in rows])
            first += len(rows)


def read_parquet(file: IO[bytes], name: str, reading: Reading) -> Iterator[Found]:
    with _library_errors("Parquet"):
        import pyarrow.parquet

        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        nested = any(pyarrow.types.is_struct(kind) for kind in table.schema_arrow.types)
    if nested:
        return read_json(_parquet_batches(table, _as_json), name, reading)
    parts = (Rows(*part) for part in _parquet_batches(table, _as_cells))
    return read_table(_under(table.schema_arrow.names, parts), name, replace(reading, header=True))


def _as_json(batch: Any) -> list[bytes]:
    return list(map(msgspec.json.Encoder(enc_hook=str).encode, batch.to_pylist()))


def _as_cells(batch: Any) -> list[list[str]]:
    return list(map(list, zip(*(map(_cell, c.to_pylist()) for c in batch.columns), strict=True)))


def _parquet_batches(table: Any, convert: Any) -> Iterator[tuple[range, Any]]:
    first = 1
    with _library_errors("Parquet"):
        for batch in table.iter_batches(_BATCH_ROWS, use_threads=False):
            yield range(first, first + len(batch)), convert(batch)
            first += len(batch)


def _under(header: list[str], parts: Iterator[Rows]) -> Iterator[Rows]:
    """The header as line 0, so that rows count from 1."""
    for part in islice(parts, 1):
        yield Rows(range(len(part.rows) + 1), [header, *part.rows])
    yield from parts
