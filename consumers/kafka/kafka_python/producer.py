"""Writing, through kafka-python."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaError, KafkaTimeoutError
from kafka.partitioner import StickyPartitioner

from ..errors import FailedDeliveries
from ..interface import Headers
from ..properties import Properties
from .config import config, translated_errors

# The client's own queue has no limit.
_MAX_QUEUED_RECORDS = 20_000
_MAX_QUEUED_BYTES = 64 << 20


class KafkaPythonProducer:
    def __init__(self, properties: Properties) -> None:
        self._queued: list[tuple[str, list[Any]]] = []
        self._queued_records = self._queued_bytes = 0
        self._failures = FailedDeliveries()
        settings = config(properties, "producer")
        # The client refuses a request that could outlast the delivery timeout.
        spare_ms = settings["delivery_timeout_ms"] - settings["linger_ms"]
        settings.setdefault("request_timeout_ms", min(30_000, spare_ms))
        with translated_errors(properties):
            self._producer = KafkaProducer(
                **settings,
                enable_idempotence=True,
                partitioner=StickyPartitioner(),
                max_block_ms=properties.timeout * 1000,
            )

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        # This client reads a null header value, but cannot write one.
        send, header_list = self._producer.send, [(name, value or b"") for name, value in headers]
        futures: list[Any] = []
        self._queued.append((topic, futures))
        for key, value in zip(keys, values, strict=True):
            try:
                futures.append(send(topic, value, key, header_list))
            except KafkaError as error:
                self._failures.note(topic, str(error))
                if isinstance(error, KafkaTimeoutError):  # Each record would wait as long again.
                    self.flush()
        self._queued_records += len(values)
        self._queued_bytes += sum(map(len, values)) + sum(map(len, filter(None, keys)))
        if self._queued_records > _MAX_QUEUED_RECORDS or self._queued_bytes > _MAX_QUEUED_BYTES:
            self.flush()

    def flush(self) -> None:
        # The client's `flush` only logs failures. The delivery timeout bounds the wait.
        self._producer.flush()
        for topic, futures in self._queued:
            for future in futures:
                if not future.succeeded():
                    try:
                        future.get()
                    except KafkaError as error:
                        self._failures.note(topic, str(error))
        self._queued.clear()
        self._queued_records = self._queued_bytes = 0
        self._failures.raise_any()

    def close(self) -> None:
        with suppress(KafkaTimeoutError):
            self._producer.close(timeout=0)
