"""Writing in transactions, through kafka-python."""

from collections.abc import Callable, Mapping
from typing import Any

from kafka.errors import CommitFailedError, FencedInstanceIdError, KafkaError, KafkaTimeoutError

from ..deadlines import call_within
from ..errors import GroupMovedError
from ..interface import Offsets
from ..properties import Properties
from ..transactions import ABORT_SECONDS, NO_ANSWER
from .config import topic_partitions, translated_errors
from .producer import KafkaPythonProducer


class KafkaPythonTransactionalProducer(KafkaPythonProducer):
    def __init__(self, properties: Properties, name: str) -> None:
        super().__init__(properties.transactional(name))
        self._properties = properties

    def take_over(self) -> None:
        self._call(self._producer.init_transactions)

    def begin(self) -> None:
        with translated_errors(self._properties):
            self._producer.begin_transaction()

    def flush(self) -> None:
        self._call(super().flush)

    def commit(self, offsets: Mapping[str, Offsets], member: Any, note: str) -> None:
        self.flush()
        wanted = topic_partitions(offsets, note)
        self._call(lambda: self._producer.send_offsets_to_transaction(wanted, member))
        self._call(self._producer.commit_transaction)

    def abort(self) -> None:
        self._call(self._producer.abort_transaction, ABORT_SECONDS)

    def _call(self, call: Callable[[], object], seconds: float | None = None) -> None:
        """The client's calls take no timeout."""
        with translated_errors(self._properties):
            try:
                call_within(seconds or self._properties.timeout, call)
            except TimeoutError:
                raise KafkaTimeoutError(NO_ANSWER) from None
            except (CommitFailedError, FencedInstanceIdError) as error:
                raise GroupMovedError from error
            except KafkaError as error:
                if "RequestTimedOutError" in str(error):  # The client keeps only its words.
                    raise KafkaTimeoutError(NO_ANSWER) from error
                raise
