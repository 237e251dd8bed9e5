"""Tools for tests that talk to a broker, apart from the code under test."""

import threading
import time
import uuid
from contextlib import closing, contextmanager, suppress

from confluent_kafka import (
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, ConfigResource, NewPartitions, NewTopic

REAL_CLIENTS = ["kafka-python", "confluent"]
PATIENCE = 90


def unique(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return result


class Broker:
    """Does to topics what other programs and operators do."""

    def __init__(self, bootstrap):
        self.bootstrap = bootstrap
        self.config = {"bootstrap.servers": bootstrap, "log_level": 0}
        self.admin = AdminClient(self.config)

    def partitions(self, topic):
        found = self.admin.list_topics(timeout=PATIENCE).topics.get(topic)
        return len(found.partitions) if found else 0

    def create(self, topic, partitions=1, config=None):
        new = NewTopic(topic, partitions, config=config or {})
        self.admin.create_topics([new])[topic].result()
        wait_until(lambda: self.partitions(topic))
        return topic

    @contextmanager
    def late_topic(self):
        """A name that the broker learns a moment later, as it may when a topic is new."""
        creating = threading.Timer(0.3, self.create, [topic := unique("late")])
        creating.start()
        yield topic
        creating.join()

    def delete(self, topic):
        self.admin.delete_topics([topic])[topic].result()
        wait_until(lambda: not self.partitions(topic))

    def grow(self, topic, partitions):
        self.admin.create_partitions([NewPartitions(topic, partitions)])[topic].result()
        wait_until(lambda: self.partitions(topic) == partitions)

    def expire(self, topic, before):
        for future in self.admin.delete_records([TopicPartition(topic, 0, before)]).values():
            future.result()

    def setting(self, topic, name):
        (asked,) = self.admin.describe_configs([ConfigResource("topic", topic)]).values()
        return asked.result()[name].value

    def end(self, topic, isolation="read_committed"):
        def watermarks():
            with suppress(KafkaException):  # A new topic has no leader for a moment.
                return consumer.get_watermark_offsets(TopicPartition(topic, 0), PATIENCE)

        settings = {"group.id": "unused", "isolation.level": isolation}
        with closing(Consumer({**self.config, **settings})) as consumer:
            return wait_until(watermarks)[1]

    def written(self, topic):
        """Like `end`, but with open transactions."""
        return self.end(topic, "read_uncommitted")

    def committed(self, group):
        """A group's offsets by topic and partition, as lag tools read them."""
        asked = self.admin.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])
        found = asked[group].result().topic_partitions
        return {(each.topic, each.partition): each.offset for each in found}

    def members(self, group):
        return self.admin.describe_consumer_groups([group])[group].result().members

    def write(self, topic, values, **options):
        failures = []
        producer = Producer({**self.config, "enable.idempotence": True, "retry.backoff.ms": 5})
        for value in values:
            producer.produce(topic, value, on_delivery=lambda e, _: failures.append(e), **options)
        assert producer.flush(PATIENCE) == 0
        assert not any(failures)

    def _begin_transaction(self, settings):
        producer = Producer({**self.config, "transactional.id": unique("writer"), **settings})
        producer.init_transactions(PATIENCE)
        producer.begin_transaction()
        return producer

    def open_transaction(self, topic, values):
        producer = self._begin_transaction({"retry.backoff.ms": 5})
        for value in values:
            producer.produce(topic, value)
        producer.flush(PATIENCE)
        return producer

    def hold_offsets(self, group, offsets):
        """Leave a commit open for an empty group, as a worker that dies in the middle does."""
        producer = self._begin_transaction({"transaction.timeout.ms": 200_000})
        with closing(Consumer({**self.config, "group.id": group})) as outsider:
            ticket = outsider.consumer_group_metadata()
        wanted = [TopicPartition(topic, 0, offset) for topic, offset in offsets.items()]
        producer.send_offsets_to_transaction(wanted, ticket, PATIENCE)
        return producer

    def write_transaction(self, topic, values, *, commit):
        producer = self.open_transaction(topic, values)
        (producer.commit_transaction if commit else producer.abort_transaction)(PATIENCE)

    def read(self, topic):
        """Every message that the topic holds now."""
        settings = {"group.id": "unused", "enable.partition.eof": True, "fetch.wait.max.ms": 10}
        consumer = Consumer({**self.config, **settings, "enable.auto.commit": False})
        unfinished = set(range(self.partitions(topic)))
        consumer.assign([TopicPartition(topic, partition, 0) for partition in unfinished])
        messages = []
        while unfinished:
            message = consumer.poll(PATIENCE)
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF
                unfinished.discard(message.partition())
            else:
                messages.append(message)
        consumer.close()
        return messages
