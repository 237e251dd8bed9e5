"""Writing, through confluent-kafka."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from ..errors import FailedDeliveries
from ..interface import Headers
from ..properties import Properties
from .config import config, translated_errors


class ConfluentProducer:
    def __init__(self, properties: Properties) -> None:
        self._failures = FailedDeliveries()
        fixed = {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "queue.buffering.max.kbytes": max(65_536, properties.max_record_bytes // 512),
            "delivery.report.only.error": True,
            "on_delivery": self._on_failed_delivery,
        }
        with translated_errors(properties):
            self._producer = Producer({**config(properties, "producer"), **fixed})

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        # Not `produce_batch`, which drops headers and hides refusals.
        produce: Any = self._producer.produce
        if headers:
            produce = partial(produce, headers=list(headers))
        for key, value in zip(keys, values, strict=True):
            while True:
                try:
                    produce(topic, value, key)
                except BufferError:
                    self._hear_reports(0.05)
                    self._failures.raise_any()
                    continue
                except KafkaException as exception:
                    self._failures.note(topic, exception.args[0].str())
                break
        self._hear_reports(0)

    def flush(self) -> None:
        # In steps, so that signal handlers run. The delivery timeout bounds the wait.
        try:
            while self._producer.flush(0.5):
                pass
        except KafkaException as exception:  # A fatal error, which fails all that is queued.
            self._failures.note("Kafka", exception.args[0].str())
        self._failures.raise_any()

    def close(self) -> None:
        self._producer.purge()
        # The client holds our callback, and so itself, until this reference goes.
        del self._producer

    def _hear_reports(self, timeout: float) -> None:
        try:
            self._producer.poll(timeout)
        except KafkaException as exception:  # A fatal error, such as being fenced.
            self._failures.note("Kafka", exception.args[0].str())

    def _on_failed_delivery(self, error: KafkaError, message: Message) -> None:
        self._failures.note(str(message.topic()), error.str())
