"""Keeps the index filled with a stretch of the unlabeled topic that ends at its newest message."""

import logging
import math
from collections.abc import Callable
from pathlib import Path

from ..kafka.interface import Cluster, Offsets, Reader, Topic
from ..kafka.positions import Time, resolve
from ..worker.decoding import BatchDecoder
from .index import MessageIndex
from .stalls import Wait

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.05


class Window:
    def __init__(
        self, cluster: Cluster, reader: Reader, decoder: BatchDecoder, path: Path, disk_bytes: int
    ) -> None:
        self.index = MessageIndex(path)
        self._cluster = cluster
        self._reader = reader
        self._decoder = decoder
        self._disk_bytes = disk_bytes
        self._since = math.inf
        self._starts: Offsets = {}
        self._offsets: Offsets = {}
        self._overflows = 0

    def reach_back(self, topic: Topic, since: float) -> None:
        """Cover the messages from a Unix time on, and any partition that is new."""
        if since < self._since:
            starts = self._offsets_at(topic, since)
            self._since = since  # Only now, as a question that fails must be asked again.
            wanted = {p: at for p, at in starts.items() if at < self._starts.get(p, math.inf)}
        else:
            added = [p for p in topic.partitions if p not in self._starts]
            starts = self._cluster.start_offsets(topic) if added else {}
            wanted = {partition: starts[partition] for partition in added}
        if wanted:
            self._starts |= wanted
            self._offsets |= wanted
            self._reader.assign(self._offsets)

    def forget_before(self, topic: Topic, since: float) -> None:
        self._since = since
        starts = self._offsets_at(topic, since)
        self._drop_before({partition: starts[partition] for partition in self._starts})

    def read_up_to(self, ends: Offsets, go_on: Callable[[], None]) -> None:
        """`go_on` is called between polls, and may raise."""
        wait = Wait("indexing messages")
        while behind := {p: at for p, at in self._offsets.items() if at < ends.get(p, 0)}:
            go_on()
            wait.note(behind)
            self.step(_POLL_SECONDS)

    def step(self, timeout: float) -> int:
        """Index one batch, and return its size."""
        if not self._offsets:
            return 0
        if batch := self._reader.poll(timeout):
            rows, records, _ = self._decoder.decode(batch, range(len(batch)))
            self.index.add([(batch.partitions[row], batch.offsets[row]) for row in rows], records)
        self._offsets |= self._reader.positions()
        if batch:
            self._fit_on_disk()
        return len(batch)

    def _offsets_at(self, topic: Topic, since: float) -> Offsets:
        return resolve(Time(max(0, round(since * 1000))), self._cluster, topic)

    def _drop_before(self, offsets: Offsets) -> None:
        self._starts = {p: max(at, self._starts[p]) for p, at in offsets.items()}
        self.index.drop_before(self._starts)
        if skipped := {p: at for p, at in self._starts.items() if at > self._offsets[p]}:
            self._offsets |= skipped
            self._reader.assign(self._offsets)

    def _fit_on_disk(self) -> None:
        while self.index.nbytes > self._disk_bytes and self._starts != self._offsets:
            tenths = {p: math.ceil((self._offsets[p] - at) / 10) for p, at in self._starts.items()}
            self._drop_before({p: at + tenths[p] for p, at in self._starts.items()})
            self._overflows += 1
            if self._overflows.bit_count() == 1:
                log.warning(
                    "The feedback index is full, so ids expire before --feedback-window ends; "
                    "raise --feedback-disk, or send each prediction's origin as feedback."
                )

    def close(self) -> None:
        self._reader.close()
        self.index.close()
