"""Writing in transactions, through confluent-kafka."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from ..deadlines import call_within
from ..errors import BrokerError, GroupMovedError, UnreachableError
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
            self._call(self._producer.init_transactions)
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
        wanted = topic_partitions(offsets, note)
        # Before the flush, so that the two waits overlap.
        self._call(partial(self._producer.send_offsets_to_transaction, wanted, member))
        self._call(lambda _: self.flush())
        self._call(self._producer.commit_transaction)
        self._is_open = False

    def close(self) -> None:
        if self._is_open:
            with suppress(BrokerError):
                self._call(self._producer.abort_transaction, _ABORT_SECONDS)
        with suppress(TimeoutError):
            call_within(_ABORT_SECONDS, super().close)

    def _begin(self) -> None:
        if not self._is_open:
            self._call(lambda _: self._producer.begin_transaction())
            self._is_open = True

    def _call(self, call: Callable[[float], object], seconds: float | None = None) -> None:
        """`call` is given a timeout, which the client can overrun for good in a broker restart."""
        timeout = seconds or self._properties.timeout
        with translated_errors(self._properties):
            try:
                call_within(timeout + 1, lambda: call(timeout))
            except TimeoutError:
                cause = "no answer about the transaction"
                raise UnreachableError(self._properties.bootstrap, cause) from None
            except KafkaException as exception:
                if exception.args[0].code() in _GROUP_MOVED_ON:
                    raise GroupMovedError from exception
                # A record that the broker refused says more than the transaction that it spoiled.
                with suppress(KafkaException):
                    self._producer.poll(0)
                self._raise_failures()
                raise
