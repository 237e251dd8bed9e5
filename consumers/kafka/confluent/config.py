"""Properties in librdkafka's spelling, and its exceptions in ours."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicPartition

from ..errors import RefusedError, UnreachableError
from ..interface import Offsets
from ..known_properties import Role
from ..properties import Properties

_NAMES = {
    "fetch.max.wait.ms": "fetch.wait.max.ms",
    "max.request.size": "message.max.bytes",
    # librdkafka has a property of the Java name too, which refreshes nothing.
    "metadata.max.age.ms": "topic.metadata.refresh.interval.ms",
}

# librdkafka would write to standard error for each attempt to connect, and for errors that it also
# returns.
_client_log = logging.getLogger("librdkafka")
_client_log.addHandler(logging.NullHandler())

OUT_OF_REACH = {
    KafkaError._ALL_BROKERS_DOWN,
    KafkaError._RESOLVE,
    KafkaError._TIMED_OUT,
    KafkaError._TIMED_OUT_QUEUE,
    KafkaError._TRANSPORT,
    KafkaError._UNKNOWN_PARTITION,  # Also said of one that has no leader.
    KafkaError._WAIT_COORD,
    KafkaError.CONCURRENT_TRANSACTIONS,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.FENCED_LEADER_EPOCH,
    KafkaError.LEADER_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
    KafkaError.NOT_LEADER_FOR_PARTITION,
    KafkaError.OFFSET_NOT_AVAILABLE,
    KafkaError.REQUEST_TIMED_OUT,
    KafkaError.UNKNOWN_LEADER_EPOCH,
    KafkaError.UNSTABLE_OFFSET_COMMIT,
}
"""Codes that pass when the broker is back. A leading underscore is librdkafka's public mark for
an error that arose in the client."""


def config(properties: Properties, role: Role) -> dict[str, Any]:
    named = {_NAMES.get(name, name): value for name, value in properties.of(role).items()}
    if role == "consumer":
        # The only bound on a commit, which takes no timeout of its own.
        named["socket.timeout.ms"] = round(properties.timeout * 1000) + named["fetch.wait.max.ms"]
        named["isolation.level"] = "read_committed"
    return {**named, "log_level": 0, "logger": _client_log, "allow.auto.create.topics": False}


def known_offsets(answer: list[TopicPartition]) -> Offsets:
    """The offsets in an answer, which carries its errors partition by partition."""
    for each in answer:
        if each.error:
            raise KafkaException(each.error)
    return {each.partition: each.offset for each in answer if each.offset >= 0}


@contextmanager
def translated_errors(properties: Properties) -> Iterator[None]:
    try:
        yield
    except KafkaException as exception:
        error = exception.args[0]
        if error.code() in OUT_OF_REACH:
            raise UnreachableError(properties.bootstrap, error.str()) from exception
        raise RefusedError(error.str()) from exception


def topic_partitions(offsets: Mapping[str, Offsets], note: str = "") -> list[TopicPartition]:
    return [
        TopicPartition(name, *pair, note) for name, at in offsets.items() for pair in at.items()
    ]
