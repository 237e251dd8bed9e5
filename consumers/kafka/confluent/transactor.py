"""Writing in transactions, through confluent-kafka."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from ..errors import GroupMovedError
from ..interface import Headers, Offsets
from ..properties import Properties
from .config import topic_partitions, translated_errors
from .producer import ConfluentProducer

_ABORT_SECONDS = 2  # After that, the next transactor or the broker's timeout does it.
_GROUP_MOVED_ON = {
    KafkaError.FENCED_INSTANCE_ID,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.UNKNOWN_MEMBER_ID,
}


class ConfluentTransactor(ConfluentProducer):
    def __init__(self, properties: Properties, name: str) -> None:
        super().__init__(properties.transactional(name))
        self._properties = properties
        self._is_open = False
        try:
            with self._translated_errors():
                self._producer.init_transactions(properties.timeout)
        except BaseException:
            self.close()
            raise

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        self._begin()
        super().send(topic, keys, values, headers)

    def commit(self, offsets: Mapping[str, Offsets], ticket: Any) -> None:
        self._begin()
        member, note = ticket
        timeout = self._properties.timeout
        with self._translated_errors():
            # Before the flush, so that the two waits overlap.
            self._producer.send_offsets_to_transaction(
                topic_partitions(offsets, note), member, timeout
            )
            self.flush()
            self._producer.commit_transaction(timeout)
        self._is_open = False

    def close(self) -> None:
        if self._is_open:
            with suppress(KafkaException):
                self._producer.abort_transaction(_ABORT_SECONDS)
        super().close()

    def _begin(self) -> None:
        if not self._is_open:
            with self._translated_errors():
                self._producer.begin_transaction()
            self._is_open = True

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        with translated_errors(self._properties):
            try:
                yield
            except KafkaException as exception:
                if exception.args[0].code() in _GROUP_MOVED_ON:
                    raise GroupMovedError from exception
                # A record that the broker refused says more than the transaction that it spoiled.
                with suppress(KafkaException):
                    self._producer.poll(0)
                self._raise_failures()
                raise
