"""Writing in transactions, through confluent-kafka."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from ..deadlines import call_within
from ..errors import GroupMovedError, UnreachableError
from ..interface import Offsets
from ..properties import Properties
from ..transactions import ABORT_SECONDS, NO_ANSWER
from .config import topic_partitions, translated_errors
from .producer import ConfluentProducer

_GROUP_MOVED_ON = {
    KafkaError.FENCED_INSTANCE_ID,
    KafkaError.ILLEGAL_GENERATION,
    KafkaError.REBALANCE_IN_PROGRESS,
    KafkaError.UNKNOWN_MEMBER_ID,
}


class ConfluentTransactionalProducer(ConfluentProducer):
    def __init__(self, properties: Properties, name: str) -> None:
        super().__init__(properties.transactional(name))
        self._properties = properties

    def take_over(self) -> None:
        self._call(self._producer.init_transactions)

    def begin(self) -> None:
        self._call(lambda _: self._producer.begin_transaction())

    def commit(self, offsets: Mapping[str, Offsets], member: Any, note: str) -> None:
        wanted = topic_partitions(offsets, note)
        # Before the flush, so that the two waits overlap.
        self._call(partial(self._producer.send_offsets_to_transaction, wanted, member))
        self._call(lambda _: self.flush())
        self._call(self._producer.commit_transaction)

    def abort(self) -> None:
        self._call(self._producer.abort_transaction, ABORT_SECONDS)

    def close(self) -> None:
        with suppress(TimeoutError):
            call_within(ABORT_SECONDS, super().close)

    def _resend_if_lost(self) -> None:
        """A new client could not go on with this one's transaction."""

    def _call(self, call: Callable[[float], object], seconds: float | None = None) -> None:
        """`call` is given a timeout, which the client can overrun for good in a broker restart."""
        timeout = seconds or self._properties.timeout
        with translated_errors(self._properties):
            try:
                call_within(timeout + 1, lambda: call(timeout))
            except TimeoutError:
                raise UnreachableError(self._properties.bootstrap, NO_ANSWER) from None
            except KafkaException as exception:
                if exception.args[0].code() in _GROUP_MOVED_ON:
                    raise GroupMovedError from exception
                # A record that the broker refused says more than the transaction that it spoiled.
                with suppress(KafkaException):
                    self._producer.poll(0)
                self._failures.raise_any()
                raise
