"""A stand-in for Kafka inside one process, for the demo. Each group has one member at a time."""

import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

from .errors import DeliveryError, OffsetGoneError
from .interface import BATCH_RECORDS, Batch, Headers, Offsets, Topic


class _Stored(NamedTuple):
    key: bytes | None
    value: bytes
    headers: Headers
    milliseconds: float


class MemoryCluster:
    """Unlike a real cluster object, this one may be shared between threads."""

    max_record_bytes = 1_000_000

    def __init__(self) -> None:
        self.logs: dict[str, list[list[_Stored]]] = {}
        self.written = threading.Condition()
        self._topics: dict[str, Topic] = {}
        self._commits: dict[tuple[str, str], Offsets] = {}

    def another(self) -> "MemoryCluster":
        return self

    def topic(self, name: str) -> Topic | None:
        return self._topics.get(name)

    def create_topic(self, name: str, partitions: int | None, config: Mapping[str, str]) -> None:
        logs = self.logs.setdefault(name, [[] for _ in range(partitions or 1)])
        self._topics.setdefault(name, Topic(name, uuid.uuid4().hex, range(len(logs))))

    def start_offsets(self, topic: Topic) -> Offsets:
        return dict.fromkeys(topic.partitions, 0)

    def end_offsets(self, topic: Topic) -> Offsets:
        return dict(enumerate(map(len, self.logs[topic.name])))

    def offsets_at(self, topic: Topic, milliseconds: int) -> Offsets:
        found: Offsets = {}
        for partition, log in enumerate(self.logs[topic.name]):
            for offset, record in enumerate(log):
                if record.milliseconds >= milliseconds:
                    found.setdefault(partition, offset)
        return found

    def reader(self, topic: str, group: str) -> "_Consumer":
        return _Consumer(self, topic, {})

    def member(self, topic: str, group: str, name: str) -> "_Consumer":
        return _Consumer(self, topic, self._commits.setdefault((group, topic), {}))

    def producer(self) -> "_Producer":
        return _Producer(self)

    def close(self) -> None:
        """The topics stay, as they would on a broker."""


class _Consumer:
    joining = False

    def __init__(self, cluster: MemoryCluster, topic: str, commits: Offsets) -> None:
        self._topic = topic
        self._logs = cluster.logs[topic]
        self._written = cluster.written
        self._commits = commits
        self._positions: Offsets = {}

    def assign(self, offsets: Offsets) -> None:
        self._positions = dict(offsets)

    def join(self) -> None:
        self.assign(dict.fromkeys(range(len(self._logs)), 0) | self._commits)

    def poll(self, timeout: float) -> Batch:
        stored: list[_Stored] = []
        batch = Batch(
            self._topic,
            headers=lambda row: stored[row].headers,
            milliseconds=lambda row: int(stored[row].milliseconds),
        )
        with self._written:
            self._written.wait_for(self._has_news, timeout)
            for partition, start in self._positions.items():
                log = self._logs[partition]
                if start > len(log):
                    raise OffsetGoneError(f"{self._topic} has no offset {start}")
                for offset in range(start, min(len(log), start + BATCH_RECORDS)):
                    batch.partitions.append(partition)
                    batch.offsets.append(offset)
                    batch.keys.append(log[offset].key)
                    batch.values.append(log[offset].value)
                    stored.append(log[offset])
                    self._positions[partition] = offset + 1
        return batch

    def _has_news(self) -> bool:
        return any(len(self._logs[each]) != at for each, at in self._positions.items())

    def positions(self) -> Offsets:
        return dict(self._positions)

    def committed(self, partitions: range) -> Offsets:
        return {each: self._commits[each] for each in partitions if each in self._commits}

    def commit(self, offsets: Offsets) -> bool:
        self._commits.update(offsets)
        return True

    def close(self) -> None:
        self._positions = {}


class _Producer:
    def __init__(self, cluster: MemoryCluster) -> None:
        self._cluster = cluster
        self._failed_topics: list[str] = []

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        logs = self._cluster.logs[topic]
        with self._cluster.written:
            for key, value in zip(keys, values, strict=True):
                if len(key or b"") + len(value) > self._cluster.max_record_bytes:
                    self._failed_topics.append(topic)
                else:
                    record = _Stored(key, value, headers, time.time() * 1000)
                    logs[crc32(key or b"") % len(logs)].append(record)
            self._cluster.written.notify_all()

    def flush(self) -> None:
        if self._failed_topics:
            raise DeliveryError(len(self._failed_topics), self._failed_topics[0], "too large")

    def close(self) -> None:
        """Nothing is ever queued."""
