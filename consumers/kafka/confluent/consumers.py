"""Reading, through confluent-kafka."""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import filterfalse
from typing import Any, cast

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from ..errors import BrokerError, FencedError, OffsetGoneError, RefusedError
from ..interface import BATCH_RECORDS, Batch, Headers, Offsets
from ..properties import Properties
from .config import OUT_OF_REACH, config, known_offsets, topic_partitions, translated_errors
from .lifeline import Lifeline

log = logging.getLogger(__name__)

_GONE = {KafkaError._AUTO_OFFSET_RESET, KafkaError._LOG_TRUNCATION}
_GROUP_MOVED_ON = {
    KafkaError._ASSIGNMENT_LOST,
    KafkaError._MAX_POLL_EXCEEDED,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.UNKNOWN_MEMBER_ID,
}
# Also what a broker says while it starts. Callers look for deleted topics themselves.
_TOPIC_UNKNOWN = {
    KafkaError._UNKNOWN_TOPIC,
    KafkaError.UNKNOWN_TOPIC_ID,
    KafkaError.UNKNOWN_TOPIC_OR_PART,
}
_PASSING = OUT_OF_REACH | _GROUP_MOVED_ON | _TOPIC_UNKNOWN


class _Consumer:
    def __init__(self, properties: Properties, topic: str, settings: dict[str, Any]) -> None:
        self._properties = properties
        self._topic = topic
        # `position` stops short of an end that compaction has emptied; end-of-log events do not.
        self._ends_reached: Offsets = {}
        fixed = {
            "enable.auto.commit": False,
            "enable.auto.offset.store": False,
            "enable.partition.eof": True,
            "check.crcs": True,
            # By default fetching rests for a second each time the local queue fills.
            "fetch.queue.backoff.ms": 10,
        }
        settings = {**config(properties, "consumer"), **fixed, **settings}
        with translated_errors(properties):
            self._lifeline = Lifeline(lambda: Consumer(settings), topic)

    @property
    def _consumer(self) -> Consumer:
        return cast("Consumer", self._lifeline.client)

    def _held(self) -> list[TopicPartition]:
        return self._consumer.assignment()

    def _resume(self, positions: Offsets) -> None:
        """Have a new client go on where the last one was."""
        raise NotImplementedError

    def poll(self, timeout: float) -> Batch:
        with translated_errors(self._properties):
            # `consume` with a timeout would wait for a full batch.
            first = self._consumer.poll(timeout)
            if first is None:
                if self._lifeline.is_due:
                    positions = self.positions()
                    if self._lifeline.replace_if_lost():
                        self._resume(positions)
                return Batch(self._topic)
            messages = [first, *self._consumer.consume(BATCH_RECORDS - 1, 0)]
        if any(map(Message.error, messages)):
            for event in filter(Message.error, messages):
                self._note_event(event)
            messages = list(filterfalse(Message.error, messages))
        if messages:
            self._lifeline.note_life()
        return Batch(
            self._topic,
            cast("list[int]", list(map(Message.partition, messages))),
            cast("list[int]", list(map(Message.offset, messages))),
            list(map(Message.key, messages)),
            list(map(Message.value, messages)),
            lambda row: cast("Headers", messages[row].headers() or ()),
            lambda row: messages[row].timestamp()[1],
        )

    def positions(self) -> Offsets:
        with translated_errors(self._properties):
            held = self._consumer.position(self._held())
        ends = self._ends_reached
        found = {each.partition: max(each.offset, ends.get(each.partition, -1)) for each in held}
        return {partition: offset for partition, offset in found.items() if offset >= 0}

    def close(self) -> None:
        self._consumer.close()

    def _note_event(self, event: Any) -> None:
        error = event.error()
        if error.code() == KafkaError._PARTITION_EOF:
            self._ends_reached[event.partition()] = event.offset()
        elif error.code() in _PASSING:
            log.debug("Reading %s: %s", self._topic, error.str())
        else:
            raise self._failure(error)

    def _failure(self, error: KafkaError) -> BrokerError:
        if error.code() in _GONE:
            return OffsetGoneError(f"{self._topic} does not hold the next offset")
        return RefusedError(f"{error.str()}, reading {self._topic}")


class ConfluentReader(_Consumer):
    def __init__(self, properties: Properties, topic: str, group: str) -> None:
        super().__init__(properties, topic, {"group.id": group, "auto.offset.reset": "error"})
        self._assigned: Offsets = {}

    def assign(self, offsets: Offsets) -> None:
        self._ends_reached.clear()
        self._assigned = dict(offsets)
        with translated_errors(self._properties):
            self._consumer.assign(self._held())

    def _held(self) -> list[TopicPartition]:
        """Asking the client would mean waiting for another thread, in each turn of the worker."""
        return topic_partitions({self._topic: self._assigned})

    def _resume(self, positions: Offsets) -> None:
        self.assign(self._assigned | positions)


class ConfluentMember(_Consumer):
    joining = False  # librdkafka joins on a thread of its own.

    def __init__(
        self, properties: Properties, topic: str, group: str, name: str, note: str
    ) -> None:
        settings = {"group.id": group, "group.instance.id": name, "auto.offset.reset": "earliest"}
        super().__init__(properties, topic, settings)
        self._name = name
        self._note = note
        self.partitions: set[int] = set()
        self.rebalances = 0

    def ticket(self) -> object:
        return self._consumer.consumer_group_metadata(), self._note

    def join(self) -> None:
        def give(consumer: Consumer, given: list[TopicPartition]) -> None:
            consumer.assign([])  # Or it would start them now, before `move_to`.
            self._note_rebalance(given)

        self._consumer.subscribe(
            [self._topic], on_assign=give, on_revoke=lambda *_: self._note_rebalance([])
        )

    def _note_rebalance(self, given: list[TopicPartition]) -> None:
        self.partitions = {each.partition for each in given}
        self.rebalances += 1

    def _resume(self, positions: Offsets) -> None:
        self._note_rebalance([])
        self.join()

    def look_up(self, partitions: Sequence[int], seconds: float) -> Offsets:
        wanted = [TopicPartition(self._topic, partition) for partition in partitions]
        with translated_errors(self._properties):
            return known_offsets(self._consumer.committed(wanted, seconds))

    def move_to(self, offsets: Offsets) -> bool:
        starts = topic_partitions({self._topic: offsets})
        self._ends_reached.clear()
        try:
            if self._consumer.assignment():
                for start in starts:  # `assign` would return before it had dropped old positions.
                    self._consumer.seek(start)
            else:
                self._consumer.assign(starts)
        except KafkaException:  # A partition is not being fetched yet.
            return False
        return True

    def commit(self, offsets: Offsets, others: Mapping[str, Offsets] = {}) -> bool:
        try:
            wanted = topic_partitions({self._topic: offsets, **others}, self._note)
            known_offsets(self._consumer.commit(offsets=wanted, asynchronous=False))
        except KafkaException as exception:
            if exception.args[0].code() in _PASSING:
                return False
            raise self._failure(exception.args[0]) from exception
        return True

    def close(self) -> None:
        # A static member that only closes keeps its partitions until its session runs out.
        with suppress(KafkaException):
            self._consumer.unsubscribe()
            deadline = time.monotonic() + 2
            while self._consumer.assignment() and time.monotonic() < deadline:
                self._consumer.poll(0.01)
            self._consumer.poll(0.05)
        super().close()

    def _failure(self, error: KafkaError) -> BrokerError:
        # Fencing is a classic group's only fatal error, and once fatal it loses its own code.
        if error.code() in (KafkaError.FENCED_INSTANCE_ID, KafkaError._FATAL):
            return FencedError(self._name)
        return super()._failure(error)
