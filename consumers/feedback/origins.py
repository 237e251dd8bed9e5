"""Messages by origin, read straight from the unlabeled topic."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable

from ..kafka.interface import BATCH_RECORDS, Cluster, Reader, Topic
from ..records import Record
from ..worker.decoding import BatchDecoder
from .stalls import Wait

_POLL_SECONDS = 0.1


class Origins:
    def __init__(
        self, cluster: Cluster, group: str, decoder: BatchDecoder, go_on: Callable[[], None]
    ) -> None:
        """`go_on` is called between polls, and may raise."""
        self._cluster = cluster
        self._group = group
        self._decoder = decoder
        self._go_on = go_on
        self._reader: Reader | None = None

    def fetch(self, topic: Topic, origins: Iterable[str]) -> dict[str, Record]:
        """The readable messages that the topic holds at these origins. One without an id gets
        its origin as the id, as in its prediction."""
        pattern = re.compile(rf"{re.escape(topic.name)}:([0-9]{{1,9}}):([0-9]{{1,19}})")
        wanted: dict[int, set[int]] = {}
        for match in filter(None, map(pattern.fullmatch, origins)):
            wanted.setdefault(int(match[1]), set()).add(int(match[2]))
        found: dict[str, Record] = {}
        if wanted:
            self._reader = reader = self._reader or self._cluster.reader(topic.name, self._group)
            starts, ends = self._cluster.start_offsets(topic), self._cluster.end_offsets(topic)
            for partition in wanted.keys() & starts.keys():
                held = range(starts[partition], ends[partition])
                offsets = sorted(filter(held.__contains__, wanted[partition]))
                found |= self._read(reader, partition, offsets)
            reader.assign({})  # Or the client would go on fetching.
        return found

    def close(self) -> None:
        """A later `fetch` connects again."""
        if reader := self._reader:
            self._reader = None
            reader.close()

    def _read(self, reader: Reader, partition: int, offsets: list[int]) -> dict[str, Record]:
        found, position, wait = {}, None, Wait("reading messages by origin")
        while offsets:
            self._go_on()
            # A seek costs a round trip, so a short gap is read through.
            if position is None or offsets[0] - position > BATCH_RECORDS:
                position = offsets[0]
                reader.assign({partition: position})
            wait.note(position)
            batch = reader.poll(_POLL_SECONDS)
            position = reader.positions().get(partition, position)
            passed = set(offsets[: bisect_left(offsets, position)])
            offsets = offsets[len(passed) :]
            for row in [row for row, offset in enumerate(batch.offsets) if offset in passed]:
                (origin,) = batch.origins([row])
                for record in self._decoder.decode(batch, range(row, row + 1)).records:
                    record.id = origin if record.id is None else record.id
                    found[origin] = record
        return found
