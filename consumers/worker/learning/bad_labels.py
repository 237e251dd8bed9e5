"""Every worker meets each bad labeled record, and one of them reports it.

The reporter is whoever holds unlabeled partition 0. It commits its labeled offsets to the group
with its letters. The others hold theirs until those offsets pass them, and rather than lose one
behind a checkpoint, they send it themselves.
"""

import time
from collections.abc import Sequence
from contextlib import suppress

from ...kafka.errors import BrokerError
from ...kafka.interface import Batch, Cluster, Offsets, Topic
from ...records import Rejection
from ..dead_letters import DeadLetters
from ..membership import last_commits

_MAX_HELD_BYTES = 32 << 20
_RECORD_BYTES = 200  # Roughly what Python needs to hold a record, beside its value.
_GRACE_SECONDS = 2.0  # Several of the reporter's commits.


class BadLabels:
    def __init__(self, cluster: Cluster, topic: Topic, group: str, own: DeadLetters) -> None:
        """`own` writes outside any transaction."""
        self._cluster = cluster
        self._topic = topic
        self._group = group
        self._own = own
        self._held: list[tuple[Batch, list[str]]] = []
        self._held_bytes = 0
        self._deadline: float | None = None

    def send(self, batch: Batch, rejected: Sequence[Rejection]) -> None:
        if rejected:
            rows, reasons = zip(*sorted(rejected), strict=True)
            bad = _only(batch, rows)
            self._held.append((bad, list(reasons)))
            self._held_bytes += _size(bad)
            if self._held_bytes > _MAX_HELD_BYTES:
                self.flush()

    def report(self, letters: DeadLetters) -> None:
        """Queue what the group has not reported. Call `forget` once that is safe."""
        self._drop_reported()
        for batch, reasons in self._held:
            letters.send(batch, list(enumerate(reasons)))

    def forget(self) -> None:
        self._held, self._held_bytes, self._deadline = [], 0, None

    def flush(self) -> None:
        self.report(self._own)
        if self._held:
            self._own.flush()
        self.forget()

    def awaits_reporter(self) -> bool:
        """Whether a checkpoint should wait a little, so that `flush` has nothing to repeat."""
        self._drop_reported()
        self._deadline = self._deadline or time.monotonic() + _GRACE_SECONDS
        if not self._held:
            self.forget()
        return time.monotonic() < (self._deadline or 0)

    def _drop_reported(self) -> None:
        reported = self._reported() if self._held else {}
        kept = []
        for batch, reasons in self._held:
            places = enumerate(zip(batch.partitions, batch.offsets, strict=True))
            if rows := [row for row, (each, at) in places if at >= reported.get(each, 0)]:
                kept.append((_only(batch, rows), [reasons[row] for row in rows]))
        self._held, self._held_bytes = kept, sum(_size(batch) for batch, _ in kept)

    def _reported(self) -> Offsets:
        with suppress(BrokerError):  # Not knowing can only repeat a letter.
            topic = self._cluster.topic(self._topic.name) or self._topic
            committed = last_commits(self._cluster, topic, self._group)
            ends = self._cluster.end_offsets(topic)
            # An offset past the end is from a log that has since been cut.
            return {each: at for each, at in committed.items() if at <= ends[each]}
        return {}


def _only(batch: Batch, rows: Sequence[int]) -> Batch:
    """Without headers, which would keep the whole batch in memory."""
    part = batch.take(rows)
    return Batch(part.topic, part.partitions, part.offsets, part.keys, part.values)


def _size(batch: Batch) -> int:
    return len(batch) * _RECORD_BYTES + sum(map(len, filter(None, batch.keys + batch.values)))
