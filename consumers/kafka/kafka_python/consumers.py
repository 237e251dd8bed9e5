"""Reading, through kafka-python."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, TopicPartition
from kafka.admin import MemberToRemove
from kafka.errors import (
    CommitFailedError,
    FencedInstanceIdError,
    IllegalGenerationError,
    KafkaError,
    LogTruncationError,
    OffsetOutOfRangeError,
    RebalanceInProgressError,
    UnknownMemberIdError,
)

from ..errors import FencedError, OffsetGoneError
from ..interface import BATCH_RECORDS, Batch, Offsets
from ..properties import Properties
from .config import OUT_OF_REACH, config, topic_partitions, translated_errors

_GROUP_MOVED_ON = (
    CommitFailedError,
    IllegalGenerationError,
    RebalanceInProgressError,
    UnknownMemberIdError,
)
# The client throws away a join that completes between two polls, so these must be long.
_JOIN_POLL_SECONDS = 0.25


class _Consumer:
    def __init__(self, properties: Properties, topic: str, **settings: Any) -> None:
        self._properties = properties
        self._topic = topic
        self._timeout_ms = round(properties.timeout * 1000)
        with translated_errors(properties):
            self._consumer = KafkaConsumer(
                **config(properties, "consumer"),
                enable_auto_commit=False,
                isolation_level="read_committed",
                max_poll_records=BATCH_RECORDS,
                **settings,
            )

    def poll(self, timeout: float) -> Batch:
        with translated_errors(self._properties):
            records = list(chain.from_iterable(self._fetch(timeout).values()))
        return Batch(
            self._topic,
            [record.partition for record in records],
            [record.offset for record in records],
            [record.key for record in records],
            [record.value for record in records],
            lambda row: records[row].headers,
            lambda row: records[row].timestamp,
        )

    def positions(self) -> Offsets:
        found = {}
        with translated_errors(self._properties):
            for each in self._consumer.assignment():
                with suppress(*OUT_OF_REACH):  # Its first offset is still being looked up.
                    found[each.partition] = self._consumer.position(each, 0)
        return {partition: offset for partition, offset in found.items() if offset is not None}

    def move_to(self, offsets: Offsets) -> bool:
        try:
            for partition, offset in offsets.items():
                self._consumer.seek(TopicPartition(self._topic, partition), offset)
        except (KeyError, ValueError):  # The partition has just been taken away.
            return False
        return True

    def close(self) -> None:
        self._consumer.close(autocommit=False, timeout_ms=self._timeout_ms)

    def _fetch(self, timeout: float) -> Any:
        try:
            return self._consumer.poll(timeout * 1000)
        except (OffsetOutOfRangeError, LogTruncationError) as error:
            raise OffsetGoneError(f"{self._topic} does not hold the next offset") from error
        except OUT_OF_REACH:
            return {}


class KafkaPythonReader(_Consumer):
    def __init__(self, properties: Properties, topic: str) -> None:
        super().__init__(properties, topic, auto_offset_reset="none")

    def assign(self, offsets: Offsets) -> None:
        self._consumer.assign([TopicPartition(self._topic, partition) for partition in offsets])
        self.move_to(offsets)


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the client's I/O thread, where it may only take notes."""

    joining = False
    count = 0

    def on_partitions_revoked(self, revoked: object) -> None:
        self.count += 1
        self.joining = True

    def on_partitions_assigned(self, assigned: object) -> None:
        self.count += 1
        self.joining = False


class KafkaPythonMember(_Consumer):
    def __init__(
        self, properties: Properties, topic: str, group: str, name: str, note: str, admin: Any
    ) -> None:
        super().__init__(
            properties, topic, group_id=group, group_instance_id=name, auto_offset_reset="earliest"
        )
        self._group = group
        self._name = name
        self._note = note
        self._admin = admin
        self._rebalances = _Rebalances()

    @property
    def joining(self) -> bool:
        return self._rebalances.joining

    @property
    def partitions(self) -> set[int]:
        return {each.partition for each in self._consumer.assignment()}

    @property
    def rebalances(self) -> int:
        return self._rebalances.count

    def ticket(self) -> object:
        return self._consumer.group_metadata(), self._note

    def join(self) -> None:
        self._rebalances.joining = True
        self._consumer.subscribe([self._topic], listener=self._rebalances)

    def look_up(self, partitions: Sequence[int], seconds: float) -> Offsets:
        coordinator = self._consumer._coordinator
        # An answer that came after its timeout would be given to this question, however old it is.
        coordinator._offset_fetch_futures.clear()
        wanted = [TopicPartition(self._topic, partition) for partition in partitions]
        with translated_errors(self._properties):
            found = coordinator.fetch_committed_offsets(wanted, seconds * 1000)
        return {each.partition: committed.offset for each, committed in found.items()}

    def commit(self, offsets: Offsets, others: Mapping[str, Offsets] = {}) -> bool:
        wanted = topic_partitions({self._topic: offsets, **others}, self._note)
        with translated_errors(self._properties):
            try:
                self._consumer.commit(wanted, self._timeout_ms)
            except FencedInstanceIdError as error:
                raise FencedError(self._name) from error
            except (*_GROUP_MOVED_ON, *OUT_OF_REACH):
                return False
        return True

    def close(self) -> None:
        member_id = self._consumer.group_metadata().member_id
        super().close()
        # A static member that only closes keeps its partitions until its session runs out.
        # The member id keeps this from removing a successor of the same name.
        if member_id:
            with suppress(KafkaError):
                member = MemberToRemove(member_id, self._name)
                self._admin.remove_group_members(self._group, [member])

    def _fetch(self, timeout: float) -> Any:
        try:
            if self.joining:
                # When a change of partitions starts a join, the client forgets that it needs one
                # halfway through. If a poll ends there, no later one would finish it.
                self._consumer._coordinator.request_rejoin()
                timeout = max(timeout, _JOIN_POLL_SECONDS)
            return super()._fetch(timeout)
        except FencedInstanceIdError as error:
            raise FencedError(self._name) from error
        except OUT_OF_REACH:
            return {}
