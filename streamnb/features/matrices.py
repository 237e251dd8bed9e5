"""Features straight from NumPy arrays and SciPy sparse matrices."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from streamnb.errors import InputError
from streamnb.features import packing
from streamnb.features.batch import Batch
from streamnb.features.buffers import CATEGORICAL, COUNTED, Output
from streamnb.features.extraction import Features
from streamnb.features.fields import emit_number, hash_names
from streamnb.jit import Array, at, kernel


@functools.lru_cache(maxsize=4)
def column_keys(names: Sequence[Any]) -> tuple[Array, Array]:
    if not isinstance(names, range):
        for name in names:
            packing.pack_one({name: None}, 0)
    hashes, words = hash_names(packing.encoded(list(names)))
    if not isinstance(names, range) and len(np.unique(words)) < len(words):
        raise InputError("two columns have the same name")
    return hashes, words


def _check(values: Array, allowed: int) -> None:
    if values.size and values.dtype.kind in "if":
        low, high = float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))
        if max(-low, high) > packing.MAX_NUMBER:
            raise InputError(f"a matrix must hold finite numbers of at most {packing.MAX_NUMBER:g}")
        if low < 0 and not allowed & packing.NEGATIVES:
            raise InputError("the matrix holds a negative number, and this model reads counts")


@kernel
def _dense_features(
    meaning: int, names: Array, words: Array, matrix: Array
) -> tuple[Array, Array, Array]:
    room = matrix.size * (2 if meaning == CATEGORICAL else 1) + 1
    out = Output(np.empty(room, np.uint64), np.empty(room), np.empty((0, 3), np.int32))
    ends = np.zeros(len(matrix) + 1, np.int64)
    count = 0
    for number, row in enumerate(matrix):
        if meaning == COUNTED:
            for column in range(len(row)):  # Zeros are overwritten, which needs no branch.
                value = np.float64(row[at(column)])
                out.keys[at(count)], out.values[at(count)] = words[at(column)], value
                count += bool(value > 0)
        else:
            for column in range(len(row)):
                value = np.float64(row[at(column)])
                if not np.isnan(value):
                    count = emit_number(meaning, names[at(column)], value, out, count)
        ends[number + 1] = count
    return out.keys, out.values, ends


def read_dense(matrix: Array, names: Sequence[Any], meaning: int, allowed: int) -> Batch:
    _check(matrix, allowed)
    hashes, words = column_keys(names)
    # Fewer types mean fewer compilations.
    kind = np.uint8 if matrix.dtype in (np.bool_, np.uint8) else np.float64

    def features(chunk: slice) -> Features:
        rows = np.require(matrix[chunk], kind, ["C", "W"])
        return Features(*_dense_features(meaning, hashes, words, rows))

    # A column that is always missing is no feature.
    columns = words[~np.isnan(matrix).all(axis=0)] if matrix.dtype.kind == "f" else words
    return Batch(np.arange(len(matrix) + 1) * max(len(names), 1), features, None, columns)


def read_sparse(matrix: Any, allowed: int) -> Batch:
    """A sparse matrix of counts."""
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    _check(matrix.data, allowed)
    words = column_keys(range(matrix.shape[1]))[1]
    starts = matrix.indptr.astype(np.int64)

    def features(chunk: slice) -> Features:
        ends = starts[chunk.start : chunk.stop + 1]
        cells = slice(ends[0], ends[-1])
        values = np.fmax(matrix.data[cells], 0, dtype=np.float64)
        return Features(words[matrix.indices[cells]], values, ends - ends[0])

    return Batch(starts, features, None, words)
