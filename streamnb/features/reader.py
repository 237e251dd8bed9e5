"""Turns what users pass into features, in chunks that fit the processor's cache."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from streamnb.errors import InputError
from streamnb.features.buffers import BINNED, SALT, Reading
from streamnb.features.characters import character_table
from streamnb.features.extraction import Features, extract
from streamnb.features.fields import hash_names
from streamnb.features.packing import pack
from streamnb.jit import Array

_CHUNK_BYTES = 64 << 10
_THREADS = min(os.cpu_count() or 1, 4)
_NO_KEYS = np.zeros(0, np.uint64)


class Batch(NamedTuple):
    """Checked messages, whose features are computed a chunk at a time."""

    size: int
    chunks: list[slice]
    features: Callable[[slice], Features]

    def in_order(self) -> Iterator[tuple[slice, Features]]:
        """Each chunk with its features, while another thread prepares the next one."""
        if len(self.chunks) < 3 or _THREADS == 1:
            for chunk in self.chunks:
                yield chunk, self.features(chunk)
            return
        with ThreadPoolExecutor(1) as pool:
            ready = pool.submit(self.features, self.chunks[0])
            for chunk, following in itertools.pairwise(self.chunks):
                current, ready = ready, pool.submit(self.features, following)
                yield chunk, current.result()
            yield self.chunks[-1], ready.result()

    def in_parallel(self, work: Callable[[slice, Features], object]) -> None:
        """Call `work` on each chunk with its features, in any order."""
        waiting = iter(self.chunks)

        def drain() -> None:
            for chunk in waiting:
                work(chunk, self.features(chunk))

        helpers = min(_THREADS, len(self.chunks) // 2) - 1
        if helpers < 1:
            return drain()
        with ThreadPoolExecutor(helpers) as pool:
            running = [pool.submit(drain) for _ in range(helpers)]
            drain()
            for future in running:
                future.result()
        return None


def as_list(values: Iterable[Any], what: str) -> Sequence[Any]:
    if isinstance(values, list | tuple):
        return values
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"expected a list of {what}, not one {type(values).__name__}")
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _field_keys(names: Sequence[str]) -> Array:
    return np.sort(hash_names(pack(names).data)) if names else _NO_KEYS


class Reader:
    def __init__(self, text: Sequence[str], categorical: Sequence[str]) -> None:
        self._reading = Reading(
            character_table(),
            _field_keys([name for name in {"text", *text} if name not in categorical]),
            _field_keys(categorical),
            _NO_KEYS,
            _NO_KEYS,
            BINNED,
            True,
            0,
            0,
            0,
            0,
            0,
        )

    def one(self, message: Any) -> Features:
        data, starts = pack((message,))
        return Features(*extract(self._reading, data, starts, SALT, False)[:3])

    def many(self, messages: Any) -> Batch:
        if hasattr(messages, "columns"):
            messages = messages.to_dict("records")
        elif getattr(messages, "ndim", 1) == 2:
            messages = [dict(enumerate(row)) for row in messages.tolist()]
        data, starts = pack(as_list(messages, "messages"))

        def features(chunk: slice) -> Features:
            bounds = starts[chunk.start : chunk.stop + 1]
            return Features(*extract(self._reading, data, bounds, SALT, False)[:3])

        return Batch(len(starts) - 1, _chunks(starts, _CHUNK_BYTES), features)


def _chunks(starts: Array, size: int) -> list[slice]:
    count = len(starts) - 1
    if starts[-1] <= size:
        return [slice(0, count)]
    cuts = np.searchsorted(starts, np.arange(starts[0], starts[-1], size)).tolist()
    return [slice(*pair) for pair in itertools.pairwise(sorted({*cuts, count}))]
