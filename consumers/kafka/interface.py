"""What streamnb needs of Kafka. Each object is for one thread at a time."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

Offsets = dict[int, int]
"""For each partition, the offset of the next record to read."""

Headers = Sequence[tuple[str, bytes | None]]

# Large enough to spread the cost of a call, small enough that neither topic waits for the other.
BATCH_RECORDS = 8000


@dataclass(frozen=True)
class Topic:
    name: str
    id: str
    """Changes when the topic is deleted and made again. The same for every client."""
    partitions: range


@dataclass(frozen=True)
class Batch:
    """Committed records of one topic as columns, in order within each partition."""

    topic: str
    partitions: list[int] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    keys: list[bytes | None] = field(default_factory=list)
    values: list[bytes | None] = field(default_factory=list)
    headers: Callable[[int], Headers] = field(default=lambda _: ())
    """Builds a row's headers, which most callers never need."""
    milliseconds: Callable[[int], int] = field(default=lambda _: 0)
    """A row's timestamp."""

    def __len__(self) -> int:
        return len(self.values)

    def origins(self, rows: Sequence[int]) -> list[str]:
        topic, partitions, offsets = self.topic, self.partitions, self.offsets
        return [f"{topic}:{partitions[row]}:{offsets[row]}" for row in rows]

    def take(self, rows: Sequence[int]) -> "Batch":
        return Batch(
            self.topic,
            [self.partitions[row] for row in rows],
            [self.offsets[row] for row in rows],
            [self.keys[row] for row in rows],
            [self.values[row] for row in rows],
            lambda row: self.headers(rows[row]),
            lambda row: self.milliseconds(rows[row]),
        )


class Consumer(Protocol):
    def poll(self, timeout: float) -> Batch:
        """The records at hand. Waits up to `timeout` seconds for the first, never for more."""

    def positions(self) -> Offsets:
        """How far `poll` has come in the partitions held now, transaction markers included.

        A partition may be left out until something has been read from it.
        """

    def close(self) -> None:
        """Stop reading. Commits nothing."""


class Reader(Consumer, Protocol):
    """Reads by offset, alone. `poll` raises OffsetGoneError rather than skip or rewind."""

    def assign(self, offsets: Offsets) -> None:
        """Read exactly these partitions, from these offsets."""


class Member(Consumer, Protocol):
    """A static member of a consumer group.

    After a crash, a member of the same name takes over at once; if the first still lives, its
    `poll` or `commit` raises FencedError. `close` leaves the group.
    """

    @property
    def joining(self) -> bool:
        """While true, the caller must go straight back to `poll`, or the join may start over."""

    @property
    def partitions(self) -> set[int]:
        """Those held now."""

    @property
    def rebalances(self) -> int:
        """Grows whenever partitions are taken away or given. That poll gives no records."""

    def ticket(self) -> object:
        """Who this member is in the group's present generation, for a Transactor."""

    def rewind(self) -> None:
        """Go back to the group's offsets, as after every rebalance."""

    def join(self) -> None:
        """Take a share of the partitions, each from its committed offset or else its start."""

    def committed(self, partitions: range) -> Offsets:
        """The group's offsets, for the partitions that have one. Waits for open transactions."""

    def commit(self, offsets: Offsets, others: Mapping[str, Offsets] = {}) -> bool:
        """Store offsets and wait. False if the group has moved on or is out of reach for now.

        `others` are offsets in other topics.
        Before `join` this works only for a group that has no members.
        """


class Producer(Protocol):
    """Writes in order and without duplicates, choosing partitions by key as Java clients do."""

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        """Queue records, all with the same headers. Waits while the queue is full."""

    def flush(self) -> None:
        """Wait until all that was sent is acknowledged.

        After one failed delivery, this raises DeliveryError for good, and `send` may too.
        """

    def close(self) -> None:
        """Drop what is still queued."""


class Transactor(Producer, Protocol):
    """A producer whose records stay hidden until `commit`. After any error, it can only `close`."""

    def commit(self, offsets: Mapping[str, Offsets], ticket: object) -> None:
        """Publish all that was sent, and store a member's offsets by topic, or do neither.

        Raises GroupMovedError if the member's `ticket` is out of date.
        """


class Cluster(Protocol):
    """Questions raise UnreachableError when no broker answers in time."""

    @property
    def max_record_bytes(self) -> int:
        """The largest key and value, together, that a producer takes."""

    def another(self) -> "Cluster":
        """A second connection, for another thread."""

    def topic(self, name: str) -> Topic | None: ...

    def create_topic(self, name: str, partitions: int | None, config: Mapping[str, str]) -> None:
        """Ask for a topic, unless it exists. `partitions=None` is the broker's default."""

    def start_offsets(self, topic: Topic) -> Offsets: ...

    def end_offsets(self, topic: Topic) -> Offsets:
        """Where a consumer stops for now: short of any open transaction."""

    def offsets_at(self, topic: Topic, milliseconds: int) -> Offsets:
        """The first record at or after a Unix time, for the partitions that have one."""

    def reader(self, topic: str, group: str) -> Reader:
        """It neither joins nor moves `group`, but librdkafka needs one that it may look up."""

    def member(self, topic: str, group: str, name: str, note: str = "") -> Member:
        """`note` is stored with each offset that it commits."""

    def commit_notes(self, topic: Topic, group: str) -> set[tuple[int, int, str]]:
        """Each partition's committed offset and note. Never waits for a transaction."""

    def producer(self) -> Producer: ...

    def transactor(self, name: str) -> Transactor:
        """Fences any earlier one of that name, and ends its transaction."""

    def topic_config(self, name: str) -> dict[str, str]: ...

    def topic_rights(self, name: str) -> set[str] | None:
        """Such as READ and WRITE. None if the broker does not say."""

    def may_create(self, name: str) -> bool: ...

    def may_join(self, group: str) -> bool:
        """For a group that does not exist yet, a broker tells only whether it may be seen."""

    def close(self) -> None: ...
