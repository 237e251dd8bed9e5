"""Writing in transactions, through kafka-python."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from kafka.errors import CommitFailedError, FencedInstanceIdError, KafkaTimeoutError

from ..deadlines import call_within
from ..errors import BrokerError, GroupMovedError
from ..interface import Headers, Offsets
from ..properties import Properties
from .config import topic_partitions, translated_errors
from .producer import KafkaPythonProducer

_ABORT_SECONDS = 2  # After that, the next transactor or the broker's timeout does it.


class KafkaPythonTransactor(KafkaPythonProducer):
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

    def flush(self) -> None:
        self._call(super().flush)

    def commit(self, offsets: Mapping[str, Offsets], ticket: Any) -> None:
        self._begin()
        self.flush()
        member, note = ticket
        wanted = topic_partitions(offsets, note)
        self._call(lambda: self._producer.send_offsets_to_transaction(wanted, member))
        self._call(self._producer.commit_transaction)
        self._is_open = False

    def close(self) -> None:
        if self._is_open:
            with suppress(BrokerError):
                self._call(self._producer.abort_transaction, _ABORT_SECONDS)
        super().close()

    def _begin(self) -> None:
        if not self._is_open:
            with translated_errors(self._properties):
                self._producer.begin_transaction()
            self._is_open = True

    def _call(self, call: Callable[[], object], seconds: float | None = None) -> None:
        """The client's calls take no timeout."""
        with translated_errors(self._properties):
            try:
                call_within(seconds or self._properties.timeout, call)
            except TimeoutError:
                raise KafkaTimeoutError("no answer about the transaction") from None
            except (CommitFailedError, FencedInstanceIdError) as error:
                raise GroupMovedError from error
