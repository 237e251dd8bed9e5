"""Topics and offsets, through confluent-kafka."""

from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, cast

from confluent_kafka import (
    Consumer,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from ..deadlines import patient
from ..errors import UnreachableError
from ..interface import Offsets, Topic
from ..placing import PlacedMember
from ..properties import Properties
from ..transactions import Transactions
from .config import OUT_OF_REACH, config, known_offsets, translated_errors
from .consumers import ConfluentMember, ConfluentReader
from .lifeline import Lifeline
from .producer import ConfluentProducer
from .transactor import ConfluentTransactionalProducer

_LOW_64_BITS = 2**64 - 1


class ConfluentCluster:
    def __init__(self, properties: Properties) -> None:
        self.max_record_bytes = properties.max_record_bytes
        self.timeout = properties.timeout
        self._properties = properties
        self._onlookers: dict[str, Lifeline] = {}
        # A request that times out does not say why; the errors reported on the side do.
        problems: list[str] = []
        self._problems = problems

        def note(error: KafkaError) -> None:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                problems[:] = [error.str()]

        settings: dict[str, Any] = config(properties, "admin") | {"error_cb": note}
        with translated_errors(properties):
            self._admin_line = Lifeline(lambda: AdminClient(settings))
            # For offsets: the admin client answers -1, "past the end", when a request times out.
            self._lookup = self._consumer({"group.id": "streamnb"})

    @property
    def _admin(self) -> AdminClient:
        return cast("AdminClient", self._admin_line.client)

    def _consumer(self, own: dict[str, str]) -> Lifeline:
        settings = config(self._properties, "consumer") | own
        return Lifeline(lambda: Consumer(settings))

    @contextmanager
    def _asking(self, lifeline: Lifeline) -> Iterator[Any]:
        try:
            with translated_errors(self._properties):
                yield lifeline.client
        except UnreachableError:
            lifeline.replace_if_lost()
            raise

    def another(self) -> "ConfluentCluster":
        return ConfluentCluster(self._properties)

    def topic(self, name: str) -> Topic | None:
        names = TopicCollection([name])
        asked = self._admin.describe_topics(names, request_timeout=self.timeout)[name]
        found = self._answer(asked, none_if=KafkaError.UNKNOWN_TOPIC_OR_PART)
        if found is None:
            return None
        high = found.topic_id.get_most_significant_bits() & _LOW_64_BITS
        low = found.topic_id.get_least_significant_bits() & _LOW_64_BITS
        return Topic(name, f"{high:016x}{low:016x}", range(len(found.partitions)))

    def create_topic(self, name: str, partitions: int | None, config: Mapping[str, str]) -> None:
        brokers = self._answer(self._admin.describe_cluster(request_timeout=self.timeout)).nodes
        topic = NewTopic(name, partitions or -1, min(3, len(brokers)), config=dict(config))
        asked = self._admin.create_topics([topic], request_timeout=self.timeout)[name]
        self._answer(asked, none_if=KafkaError.TOPIC_ALREADY_EXISTS)

    def start_offsets(self, topic: Topic) -> Offsets:
        return {partition: start for partition, (start, _) in self._watermarks(topic).items()}

    def end_offsets(self, topic: Topic) -> Offsets:
        return {partition: end for partition, (_, end) in self._watermarks(topic).items()}

    @patient
    def offsets_at(self, topic: Topic, milliseconds: int) -> Offsets:
        times = [TopicPartition(topic.name, each, milliseconds) for each in topic.partitions]
        with self._asking(self._lookup) as lookup:
            return known_offsets(lookup.offsets_for_times(times, self.timeout))

    def reader(self, topic: str, group: str) -> ConfluentReader:
        return ConfluentReader(self._properties, topic, group)

    def member(self, topic: str, group: str, name: str, note: str = "") -> PlacedMember:
        consumer = ConfluentMember(self._properties, topic, group, name, note)
        return PlacedMember(consumer, topic, self.timeout)

    def producer(self) -> ConfluentProducer:
        return ConfluentProducer(self._properties)

    def transactor(self, name: str) -> Transactions:
        return Transactions(ConfluentTransactionalProducer(self._properties, name))

    @patient
    def commit_notes(self, topic: Topic, group: str) -> set[tuple[int, int, str]]:
        # Not the admin client, whose questions about groups can abort the process in an outage.
        wanted = [TopicPartition(topic.name, partition) for partition in topic.partitions]
        if group not in self._onlookers:
            own = {"group.id": group, "isolation.level": "read_uncommitted"}
            self._onlookers[group] = self._consumer(own)
        with self._asking(self._onlookers[group]) as onlooker:
            found = onlooker.committed(wanted, self.timeout)
        return {(each.partition, each.offset, _note(each)) for each in found}

    def topic_config(self, name: str) -> dict[str, str]:
        resources = [ConfigResource("topic", name)]
        (asked,) = self._admin.describe_configs(resources, request_timeout=self.timeout).values()
        return {key: entry.value for key, entry in self._answer(asked).items()}

    def topic_rights(self, name: str) -> set[str] | None:
        asked = self._admin.describe_topics(
            TopicCollection([name]),
            include_authorized_operations=True,
            request_timeout=self.timeout,
        )
        rights = self._answer(asked[name]).authorized_operations
        return {right.name for right in rights} if rights else None

    def may_create(self, name: str) -> bool:
        asked = self._admin.create_topics(
            [NewTopic(name, 1, 1)], validate_only=True, request_timeout=self.timeout
        )
        refusal = asked[name].exception()
        return not refusal or refusal.args[0].code() != KafkaError.TOPIC_AUTHORIZATION_FAILED

    def may_join(self, group: str) -> bool:
        asked = self._admin.describe_consumer_groups(
            [group], include_authorized_operations=True, request_timeout=self.timeout
        )[group]
        if refusal := asked.exception():
            return bool(refusal.args[0].code() != KafkaError.GROUP_AUTHORIZATION_FAILED)
        rights = asked.result().authorized_operations
        return not rights or any(right.name == "READ" for right in rights)

    def close(self) -> None:
        for consumer in (self._lookup, *self._onlookers.values()):
            consumer.client.close()
        # The admin client has no `close`: it ends with its last reference.
        del self._admin_line

    @patient
    def _watermarks(self, topic: Topic) -> dict[int, tuple[int, int]]:
        with self._asking(self._lookup) as lookup:
            return {
                partition: lookup.get_watermark_offsets(
                    TopicPartition(topic.name, partition), self.timeout
                )
                for partition in topic.partitions
            }

    def _answer(self, asked: Future[Any], none_if: int | None = None) -> Any:
        with self._asking(self._admin_line):
            try:
                return asked.result()
            except KafkaException as exception:
                code = exception.args[0].code()
                if code == none_if:
                    return None
                self._admin.poll(0)
                if code in OUT_OF_REACH and self._problems:
                    cause = self._problems.pop()
                    raise UnreachableError(self._properties.bootstrap, cause) from exception
                raise


def _note(committed: TopicPartition) -> str:
    """The client reads past the end of a note that has no final zero, as other programs write."""
    try:
        return committed.metadata or ""
    except UnicodeDecodeError:
        return ""
