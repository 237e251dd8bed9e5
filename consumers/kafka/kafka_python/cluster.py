"""Topics and offsets, through kafka-python."""

import uuid
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import (
    GroupAuthorizationFailedError,
    LeaderNotAvailableError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
    UnknownTopicOrPartitionError,
    for_code,
)

from ..deadlines import patient
from ..interface import Offsets, Topic
from ..placing import PlacedMember
from ..properties import Properties
from ..transactions import Transactions
from .config import config, translated_errors
from .consumers import KafkaPythonMember, KafkaPythonReader
from .producer import KafkaPythonProducer
from .transactor import KafkaPythonTransactionalProducer


class KafkaPythonCluster:
    def __init__(self, properties: Properties) -> None:
        self.max_record_bytes = properties.max_record_bytes
        self.timeout = properties.timeout
        self._properties = properties
        self._timeout_ms = round(properties.timeout * 1000)
        with translated_errors(properties), ExitStack() as opened:
            self._admin = opened.enter_context(
                KafkaAdminClient(**config(properties, "admin"), request_timeout_ms=self._timeout_ms)
            )
            self._lookup = opened.enter_context(
                KafkaConsumer(**config(properties, "consumer"), isolation_level="read_committed")
            )
            self._opened = opened.pop_all()

    def another(self) -> "KafkaPythonCluster":
        return KafkaPythonCluster(self._properties)

    def topic(self, name: str) -> Topic | None:
        with translated_errors(self._properties):
            (found,) = self._admin.describe_topics([name])
            if found["error_code"]:
                error = for_code(found["error_code"])
                if error in (UnknownTopicOrPartitionError, LeaderNotAvailableError):
                    return None
                raise error(name)
        # Brokers before 2.8 have no topic ids.
        topic_id = uuid.UUID(str(found.get("topic_id") or uuid.UUID(int=0)))
        return Topic(name, topic_id.hex, range(len(found["partitions"])))

    def create_topic(self, name: str, partitions: int | None, config: Mapping[str, str]) -> None:
        with translated_errors(self._properties), suppress(TopicAlreadyExistsError):
            brokers = self._admin.describe_cluster()["brokers"]
            live = [broker for broker in brokers if not broker.get("is_fenced")]
            shape = {"num_partitions": partitions or -1, "replication_factor": min(3, len(live))}
            self._admin.create_topics({name: {**shape, "configs": config}})

    @patient
    def start_offsets(self, topic: Topic) -> Offsets:
        with translated_errors(self._properties):
            found = self._lookup.beginning_offsets(_partitions(topic), self._timeout_ms)
        return {each.partition: offset for each, offset in found.items()}

    @patient
    def end_offsets(self, topic: Topic) -> Offsets:
        with translated_errors(self._properties):
            found = self._lookup.end_offsets(_partitions(topic), self._timeout_ms)
        return {each.partition: offset for each, offset in found.items()}

    @patient
    def offsets_at(self, topic: Topic, milliseconds: int) -> Offsets:
        times = dict.fromkeys(_partitions(topic), milliseconds)
        with translated_errors(self._properties):
            found = self._lookup.offsets_for_times(times, self._timeout_ms)
        return {each.partition: first.offset for each, first in found.items() if first}

    def reader(self, topic: str, group: str) -> KafkaPythonReader:
        return KafkaPythonReader(self._properties, topic)

    def member(self, topic: str, group: str, name: str, note: str = "") -> PlacedMember:
        consumer = KafkaPythonMember(self._properties, topic, group, name, note, self._admin)
        return PlacedMember(consumer, topic, self.timeout)

    def producer(self) -> KafkaPythonProducer:
        return KafkaPythonProducer(self._properties)

    def transactor(self, name: str) -> Transactions:
        return Transactions(KafkaPythonTransactionalProducer(self._properties, name))

    @patient
    def commit_notes(self, topic: Topic, group: str) -> set[tuple[int, int, str]]:
        with translated_errors(self._properties):
            found = self._admin.list_group_offsets({group: _partitions(topic)})[group]
        return {
            (each.partition, at.offset, (at.metadata or "").rstrip("\0"))
            for each, at in found.items()
        }

    def topic_config(self, name: str) -> dict[str, str]:
        with translated_errors(self._properties):
            found = self._admin.describe_configs([ConfigResource("topic", name)], False, "all")
        return {key: entry["value"] for key, entry in found["topic"][name].items()}

    def topic_rights(self, name: str) -> set[str] | None:
        with translated_errors(self._properties):
            (found,) = self._admin.describe_topics([name])
        return set(found.get("authorized_operations") or ()) or None

    def may_create(self, name: str) -> bool:
        shape = {"num_partitions": -1, "replication_factor": -1}
        with translated_errors(self._properties):
            answer = self._admin.create_topics(
                {name: shape}, validate_only=True, raise_errors=False
            )
        return bool(answer["topics"][0]["error_code"] != TopicAuthorizationFailedError.errno)

    @patient
    def may_join(self, group: str) -> bool:
        with translated_errors(self._properties):
            try:
                found = self._admin.describe_groups([group])[group]
            except GroupAuthorizationFailedError:
                return False
        return "READ" in (found.get("authorized_operations") or ["READ"])

    def close(self) -> None:
        self._opened.close()


def _partitions(topic: Topic) -> list[TopicPartition]:
    return [TopicPartition(topic.name, partition) for partition in topic.partitions]
