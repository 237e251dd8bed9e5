"""Writing, through confluent-kafka."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

from confluent_kafka import KafkaError, KafkaException, Message, Producer

from ..errors import FailedDeliveries
from ..interface import Headers
from ..properties import Properties
from .config import config, translated_errors
from .lifeline import Lifeline

_PURGED = {KafkaError._PURGE_QUEUE, KafkaError._PURGE_INFLIGHT}


class ConfluentProducer:
    def __init__(self, properties: Properties) -> None:
        self._failures = FailedDeliveries()
        # Only while a client is being replaced. At other times, a fatal error caused the purge.
        self._purged: list[tuple[Message, Headers]] | None = None
        settings = config(properties, "producer") | {
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "queue.buffering.max.kbytes": max(65_536, properties.max_record_bytes // 512),
            "delivery.report.only.error": True,
            "on_delivery": self._on_failed_delivery,
        }
        with translated_errors(properties):
            self._lifeline = Lifeline(lambda: Producer(settings))

    @property
    def _producer(self) -> Producer:
        return cast("Producer", self._lifeline.client)

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes | None],
        headers: Headers = (),
    ) -> None:
        self._lifeline.note_life()
        produce = self._produce_with(headers)
        for key, value in zip(keys, values, strict=True):
            while True:
                try:
                    produce(topic, value, key)
                except BufferError:
                    self._wait(self._producer.poll, 0.05)
                    self._failures.raise_any()
                    produce = self._produce_with(headers)
                    continue
                except KafkaException as exception:
                    self._failures.note(topic, exception.args[0].str())
                break
        self._wait(self._producer.poll, 0)

    def flush(self) -> None:
        self._lifeline.note_life()
        # In steps, so that signal handlers run. The delivery timeout bounds the wait.
        while self._wait(self._producer.flush, 0.5):
            pass
        self._failures.raise_any()

    def close(self) -> None:
        self._producer.purge()
        # The client holds our callback, and so itself, until this reference goes.
        del self._lifeline

    def _produce_with(self, headers: Headers) -> Any:
        # Not `produce_batch`, which drops headers and hides refusals.
        if not headers:
            return self._producer.produce
        report = partial(self._on_failed_delivery, headers=headers)  # Its message has none.
        return partial(self._producer.produce, headers=list(headers), on_delivery=report)

    def _wait(self, hear_reports: Callable[[float], int], seconds: float) -> bool:
        """Returns whether records are still on their way."""
        before = len(self._producer)
        try:
            hear_reports(seconds)
        except KafkaException as exception:  # A fatal error, which fails all that is queued.
            self._failures.note("Kafka", exception.args[0].str())
            return False
        if len(self._producer) < before:
            self._lifeline.note_life()
        elif before and seconds:
            self._resend_if_lost()
        return len(self._producer) > 0

    def _resend_if_lost(self) -> None:
        purged: list[tuple[Message, Headers]] = []

        def empty(client: Producer) -> None:
            self._purged = purged
            try:
                client.purge()
                client.flush()
            except KafkaException as exception:
                self._failures.note("Kafka", exception.args[0].str())
            self._purged = None

        self._lifeline.replace_if_lost(empty)
        for each, headers in purged:
            self.send(str(each.topic()), [each.key()], [each.value()], headers)

    def _on_failed_delivery(
        self, error: KafkaError, message: Message, headers: Headers = ()
    ) -> None:
        if self._purged is not None and error.code() in _PURGED:
            self._purged.append((message, headers))
        else:
            self._failures.note(str(message.topic()), error.str())
