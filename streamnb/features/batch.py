"""A batch of messages, read in chunks that fit the processor's cache, on several threads."""

import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array

_CHUNK_SIZE = 64 << 10
_THREADS = min(os.cpu_count() or 1, 4)


class Batch(NamedTuple):
    """Checked messages, whose features are computed a chunk at a time."""

    starts: Array  # The running size of the messages, in bytes or in cells.
    features: Callable[[slice], Features]
    data: bytes | None = None  # The packed messages, unless they are a matrix.
    columns: Array | None = None  # The keys of a matrix's columns, even those that are all zero.

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def _chunks(self) -> list[slice]:
        if self.starts[-1] <= _CHUNK_SIZE:
            return [slice(0, self.size)]
        marks = np.arange(self.starts[0], self.starts[-1], _CHUNK_SIZE)
        cuts = sorted({*np.searchsorted(self.starts, marks).tolist(), self.size})
        return [slice(*pair) for pair in itertools.pairwise(cuts)]

    def in_order(self) -> Iterator[tuple[slice, Features]]:
        """Each chunk with its features, while another thread prepares the next one."""
        chunks = self._chunks()
        if len(chunks) < 3 or _THREADS == 1:
            for chunk in chunks:
                yield chunk, self.features(chunk)
            return
        with ThreadPoolExecutor(1) as pool:
            ready = pool.submit(self.features, chunks[0])
            for chunk, following in itertools.pairwise(chunks):
                current, ready = ready, pool.submit(self.features, following)
                yield chunk, current.result()
            yield chunks[-1], ready.result()

    def in_parallel(self, work: Callable[[slice, Features], object]) -> None:
        """Call `work` on each chunk with its features, in any order."""
        chunks = self._chunks()
        waiting = iter(chunks)

        def drain() -> None:
            for chunk in waiting:
                work(chunk, self.features(chunk))

        helpers = min(_THREADS, len(chunks) // 2) - 1
        if helpers < 1:
            drain()
            return
        with ThreadPoolExecutor(helpers) as pool:
            running = [pool.submit(drain) for _ in range(helpers)]
            drain()
            for future in running:
                future.result()
