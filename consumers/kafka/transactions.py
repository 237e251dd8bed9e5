"""The life of a transaction, the same for both clients."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from .errors import BrokerError
from .interface import Headers, Offsets, Producer

ABORT_SECONDS = 2  # After that, the next transactor or the broker's timeout does it.
NO_ANSWER = "no answer about the transaction"


class TransactionalProducer(Producer, Protocol):
    """A client's own steps. Each returns or raises in bounded time."""

    def take_over(self) -> None:
        """Fence any earlier producer of the same name, and end its transaction."""

    def begin(self) -> None: ...

    def commit(self, offsets: Mapping[str, Offsets], member: Any, note: str) -> None: ...

    def abort(self) -> None: ...


class Transactions:
    """A Transactor that begins a transaction when it first needs one."""

    def __init__(self, producer: TransactionalProducer) -> None:
        self._producer = producer
        self._is_open = False
        try:
            producer.take_over()
        except BaseException:
            producer.close()
            raise

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        self._begin()
        self._producer.send(topic, keys, values, headers)

    def flush(self) -> None:
        self._producer.flush()

    def commit(self, offsets: Mapping[str, Offsets], ticket: Any) -> None:
        self._begin()
        self._producer.commit(offsets, *ticket)
        self._is_open = False

    def close(self) -> None:
        if self._is_open:
            with suppress(BrokerError):
                self._producer.abort()
        self._producer.close()

    def _begin(self) -> None:
        if not self._is_open:
            self._producer.begin()
            self._is_open = True
