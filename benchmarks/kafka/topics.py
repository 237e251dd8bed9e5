"""Throwaway topics of one partition, filled and watched from outside the program under test."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from deploy.kafka.broker import LocalBroker
from streamnb.consumers.kafka import connect
from streamnb.consumers.kafka.interface import Topic
from streamnb.consumers.kafka.topics import ensure_topic

_TIMEOUT = 30


class Topics:
    def __init__(self, bootstrap: str) -> None:
        self.bootstrap = bootstrap
        # A broker learns of a topic a moment after it is made, and this client waits for that.
        self._cluster = connect(bootstrap, "confluent")
        broker = {"bootstrap.servers": bootstrap}
        self._admin = AdminClient(broker)
        self._producer = Producer(broker)
        self._consumer = Consumer(broker | {"group.id": "bench", "enable.auto.commit": False})

    @contextmanager
    def new(self, values: Iterable[bytes] = ()) -> Iterator[str]:
        name = ensure_topic(self._cluster, f"bench-{uuid.uuid4().hex[:8]}", 1).name
        try:
            self.add(name, values)
            yield name
        finally:
            self._admin.delete_topics([name])[name].result(_TIMEOUT)

    def add(self, name: str, values: Iterable[bytes]) -> None:
        for value in values:
            self._producer.produce(name, value)
            while len(self._producer) > 50_000:
                self._producer.poll(0.01)
        self._producer.flush()

    def size(self, name: str) -> int:
        return self._cluster.end_offsets(Topic(name, "", range(1)))[0]

    def first(self, name: str, offset: int = 0) -> bytes:
        """Waits for a committed record at or after `offset`."""
        self._consumer.assign([TopicPartition(name, 0, offset)])
        value = self._consumer.poll(_TIMEOUT).value()
        self._consumer.unassign()
        return value

    def close(self) -> None:
        self._cluster.close()
        self._consumer.close()
        del self._admin, self._producer  # Or they would report the broker's end as an error.


@contextmanager
def broker_topics() -> Iterator[Topics]:
    """On the broker at STREAMNB_TEST_BOOTSTRAP, or else on a local one."""
    with ExitStack() as stack:
        given = os.environ.get("STREAMNB_TEST_BOOTSTRAP")
        yield stack.enter_context(
            closing(Topics(given or stack.enter_context(LocalBroker()).bootstrap))
        )
