"""Turns whatever users pass, from one string to a DataFrame, into features."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from streamnb.errors import InputError
from streamnb.features import matrices, packing
from streamnb.features.batch import Batch
from streamnb.features.buffers import BINNED, CATEGORICAL, COUNTED, MEASURED, Reading
from streamnb.features.extraction import Features, extract
from streamnb.features.fields import hash_names
from streamnb.features.keys import SALT
from streamnb.features.packing import CATEGORIES, NEGATIVES, TEXT, TOKEN_FIELDS
from streamnb.features.text.characters import character_table
from streamnb.features.words import Words
from streamnb.jit import Array

_NO_KEYS = np.zeros(0, np.uint64)
_MAX_DENSE_CELLS = 1 << 28
_ALLOWED = {
    BINNED: NEGATIVES | CATEGORIES | TEXT,
    COUNTED: CATEGORIES | TEXT,
    MEASURED: NEGATIVES,
    CATEGORICAL: NEGATIVES | CATEGORIES,
}


def as_list(values: Iterable[Any], what: str) -> Sequence[Any]:
    if isinstance(values, list | tuple):
        return values
    is_table = hasattr(values, "columns")
    if is_table or isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"expected a list of {what}, not one {type(values).__name__}")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _field_hashes(names: Iterable[str]) -> Array:
    return np.sort(hash_names(packing.encoded(list(names)))[0])


class Reader:
    """`numbers` is what a number means. Without `words`, text follows the default recipe."""

    def __init__(
        self,
        numbers: int,
        text: Sequence[str] = (),
        categorical: Sequence[str] = (),
        words: Words | None = None,
        negatives: bool = False,
    ) -> None:
        self._tokenizer = words.tokenizer if words else None
        self._allowed = (
            _ALLOWED[numbers] | NEGATIVES * negatives | TOKEN_FIELDS * bool(self._tokenizer)
        )
        self.numbers = numbers
        self.categorical = frozenset(categorical)
        self.text_fields = {"text", *text} - self.categorical if self._allowed & TEXT else set()
        self._reading = Reading(
            character_table(),
            _field_hashes(self.text_fields),
            _field_hashes(categorical),
            _NO_KEYS,
            _NO_KEYS,
            numbers,
        )
        self.dictionary_size = 0
        if words:
            self._reading, self.dictionary_size = words.apply(self._reading)

    def normal(self, message: Any) -> Any:
        """A message as a string, a dict, a list of tokens or None."""
        if type(message) not in (str, dict):
            message = self._from_row(message)
        if self._tokenizer is None:
            return message
        if isinstance(message, dict):
            return {
                name: self._tokens(value) if str(name) in self.text_fields else value
                for name, value in message.items()
            }
        return self._tokens(message)

    def _from_row(self, row: Any) -> Any:
        if isinstance(row, Mapping) or hasattr(row, "iloc"):
            return dict(row.items())
        if hasattr(row, "tolil") and row.ndim == 2 and row.shape[0] == 1:
            return self._rows(row, ())[0]
        if not isinstance(row, list | tuple | np.ndarray):
            return row
        if self.numbers == COUNTED and all(isinstance(token, str) for token in row):
            return list(row)
        return dict(enumerate(row.tolist() if isinstance(row, np.ndarray) else row))

    def _tokens(self, text: Any) -> Any:
        if self._tokenizer and isinstance(text, str):
            return [token for token in self._tokenizer(text) if not token.isspace()]
        return text

    def pack_one(self, message: Any) -> bytes:
        """Check and pack a normal message."""
        return packing.pack_one(message, self._allowed)

    def features(self, packed: packing.Packed) -> Features:
        return Features(*extract(self._reading, packed.data, packed.starts, SALT, False)[:3])

    def explained(self, message: Any) -> tuple[Features, Array]:
        """The features of a normal message, and the field and span that each came from."""
        packed = packing.alone(self.pack_one(message))
        keys, values, ends, spans = extract(self._reading, *packed, SALT, True)
        return Features(keys[: ends[1]], values[: ends[1]], ends), spans[: ends[1]]

    def many(self, table: Any, *, packed: bool = False) -> tuple[Batch, Sequence[Any]]:
        """The batch, and its normal messages, or one that stands for the rows of a matrix.

        `packed` asks for a batch that has its `data`.
        """
        if getattr(table, "ndim", 1) == 2 or hasattr(table, "columns"):
            names = _column_names(table)
            if np.ma.isMaskedArray(table) or packed or not (batch := self._matrix(table, names)):
                table = self._rows(table, names)
            else:
                return batch, [] if self.numbers == COUNTED else [dict.fromkeys(names)]
        messages = as_list(table, "messages")
        if self._tokenizer or not set(map(type, messages)) <= {str, dict}:
            messages = [self.normal(message) for message in messages]
        data, starts = packing.pack(messages, self._allowed)

        def features(chunk: slice) -> Features:
            return self.features(packing.Packed(data, starts[chunk.start : chunk.stop + 1]))

        return Batch(starts, features, data), messages

    def _matrix(self, table: Any, names: Sequence[Any]) -> Batch | None:
        """The batch of a table that holds only numbers, unless its columns need more care."""
        if self.numbers == BINNED or self.categorical or self.dictionary_size:
            return None
        if hasattr(table, "tocsr") and self.numbers == COUNTED:
            return matrices.read_sparse(table, self._allowed)
        if self.numbers == CATEGORICAL and len(set(getattr(table, "dtypes", ()))) > 1:
            return None
        matrix = np.asarray(_dense(table))
        if matrix.dtype.kind not in "biuf" or not self._is_exact(matrix):
            return None
        return matrices.read_dense(matrix, names, self.numbers, self._allowed)

    def _is_exact(self, matrix: Array) -> bool:
        """As categories, booleans and huge integers must not pass through floats."""
        if self.numbers != CATEGORICAL or matrix.dtype.kind == "f" or not matrix.size:
            return True
        return matrix.dtype.kind != "b" and max(-int(matrix.min()), int(matrix.max())) < 2**53

    def _rows(self, table: Any, names: Sequence[Any]) -> list[dict[Any, Any]]:
        if hasattr(table, "columns"):
            rows = zip(*(table[name].to_list() for name in names), strict=True) if names else ()
            return [dict(zip(names, row, strict=True)) for row in rows] or [{}] * len(table)
        if hasattr(table, "tolil") and self.numbers in (BINNED, COUNTED):
            listed = table.tolil()
            return list(map(dict, map(zip, listed.rows, listed.data)))
        return [dict(enumerate(row)) for row in _dense(table).tolist()]


def _column_names(table: Any) -> Sequence[Any]:
    if not hasattr(table, "columns"):
        return range(table.shape[1])
    names = tuple(table.columns)
    matrices.column_keys(names)  # Refuses names that repeat, or that are no names.
    return names


def _dense(table: Any) -> Any:
    if not hasattr(table, "toarray"):
        return table
    if table.shape[0] * table.shape[1] > _MAX_DENSE_CELLS:
        raise InputError("this model reads every zero of a sparse matrix; give it fewer rows")
    return table.toarray()
