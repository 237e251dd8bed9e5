"""A stand-in for Kafka inside one process, for the demo. Each group has one member at a time."""

import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

from .errors import FailedDeliveries, OffsetGoneError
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
        self._commits: dict[str, dict[str, Offsets]] = {}
        self._configs: dict[str, dict[str, str]] = {}

    def another(self) -> "MemoryCluster":
        return self

    def topic(self, name: str) -> Topic | None:
        return self._topics.get(name)

    def create_topic(self, name: str, partitions: int | None, config: Mapping[str, str]) -> None:
        logs = self.logs.setdefault(name, [[] for _ in range(partitions or 1)])
        self._configs.setdefault(name, dict(config))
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

    def member(self, topic: str, group: str, name: str, note: str = "") -> "_Consumer":
        return _Consumer(self, topic, self._commits.setdefault(group, {}))

    def producer(self) -> "_Producer":
        return _Producer(self)

    def transactor(self, name: str) -> "_Transactor":
        return _Transactor(self.producer())

    def commit_notes(self, topic: Topic, group: str) -> set[tuple[int, int, str]]:
        committed = self._commits.get(group, {}).get(topic.name, {})
        return {(each, at, "") for each, at in committed.items()}  # A lone member needs no notes.

    def topic_config(self, name: str) -> dict[str, str]:
        return self._configs[name]

    def topic_rights(self, name: str) -> None:
        return None

    def may_create(self, name: str) -> bool:
        return True

    def may_join(self, group: str) -> bool:
        return True

    def close(self) -> None:
        """The topics stay, as they would on a broker."""


class _Consumer:
    joining = False
    rebalances = 0

    def __init__(self, cluster: MemoryCluster, topic: str, commits: dict[str, Offsets]) -> None:
        self._topic = topic
        self._logs = cluster.logs[topic]
        self._written = cluster.written
        self._commits = commits
        self._positions: Offsets = {}

    def assign(self, offsets: Offsets) -> None:
        self._positions = dict(offsets)

    def join(self) -> None:
        self.assign(dict.fromkeys(range(len(self._logs)), 0) | self._commits.get(self._topic, {}))

    @property
    def partitions(self) -> set[int]:
        return set(self._positions)

    def ticket(self) -> object:
        return self

    def rewind(self) -> None:
        self.join()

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
        known = self._commits.get(self._topic, {})
        return {each: known[each] for each in partitions if each in known}

    def commit(self, offsets: Offsets, others: Mapping[str, Offsets] = {}) -> bool:
        for topic, partitions in {self._topic: offsets, **others}.items():
            self._commits.setdefault(topic, {}).update(partitions)
        return True

    def close(self) -> None:
        self._positions = {}


class _Producer:
    def __init__(self, cluster: MemoryCluster) -> None:
        self._cluster = cluster
        self._failures = FailedDeliveries()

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
                    self._failures.note(topic, "too large")
                else:
                    record = _Stored(key, value, headers, time.time() * 1000)
                    logs[crc32(key or b"") % len(logs)].append(record)
            self._cluster.written.notify_all()

    def flush(self) -> None:
        self._failures.raise_any()

    def close(self) -> None:
        """Nothing is ever queued."""


class _Transactor:
    def __init__(self, producer: _Producer) -> None:
        self._producer = producer
        self._sent: list[tuple[str, Sequence[bytes | None], Sequence[bytes], Headers]] = []

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        self._sent.append((topic, keys, values, headers))

    def flush(self) -> None:
        """Nothing is written before `commit`."""

    def commit(self, offsets: Mapping[str, Offsets], ticket: Any) -> None:
        for records in self._sent:
            self._producer.send(*records)
        self._sent.clear()
        self._producer.flush()
        ticket.commit({}, offsets)

    def close(self) -> None:
        self._sent.clear()
