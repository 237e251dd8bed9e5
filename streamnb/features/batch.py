"""A batch of messages, read in chunks that fit the processor's cache, on several threads."""

import collections
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np

from streamnb.features.extraction import Features
from streamnb.jit import Array

_SMALLEST_CHUNK, _LARGEST_CHUNK = 32 << 10, 256 << 10
_AHEAD = 2
_THREADS = min(os.cpu_count() or 1, 4)


Item = TypeVar("Item")
Result = TypeVar("Result")


def overlapped(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[tuple[Item, Result]]:
    """Each item with its result, which a thread computes while earlier ones are in use."""
    items = iter(items)
    first = list(itertools.islice(items, 2))
    if len(first) < 2:
        yield from ((item, work(item)) for item in first)
        return
    coming: collections.deque[tuple[Item, Future[Result]]] = collections.deque()
    with ThreadPoolExecutor(1) as pool:
        for item in itertools.chain(first, items):
            coming.append((item, pool.submit(work, item)))
            if len(coming) > _AHEAD:
                ready, future = coming.popleft()
                yield ready, future.result()
        for ready, future in coming:
            yield ready, future.result()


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
        if self.starts[-1] <= 3 * _SMALLEST_CHUNK:
            return [slice(0, self.size)]
        size = min(max(self.starts[-1] // 12, _SMALLEST_CHUNK), _LARGEST_CHUNK)
        marks = np.arange(self.starts[0], self.starts[-1], size)
        cuts = sorted({*np.searchsorted(self.starts, marks).tolist(), self.size})
        return [slice(*pair) for pair in itertools.pairwise(cuts)]

    def in_order(self) -> Iterator[tuple[slice, Features]]:
        """Each chunk with its features, while another thread prepares the next one."""
        return overlapped(self.features, self._chunks())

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
