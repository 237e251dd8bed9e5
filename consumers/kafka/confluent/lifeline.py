"""Replaces a client that has lost the cluster for good.

A broker that is starting or stopping can answer that the cluster has no brokers. librdkafka, from
2.13 on, then forgets them all and never connects again. The client only falls silent.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaException

from ..deadlines import call_within

log = logging.getLogger(__name__)

CHECK_SECONDS = 30.0
_ANSWER_SECONDS = 3.0  # Short, as the worker waits twice this long in a real outage.


def _close(client: Any) -> None:
    if hasattr(client, "close"):  # An admin client ends with its last reference.
        with suppress(TimeoutError, KafkaException):
            call_within(_ANSWER_SECONDS, client.close)


class Lifeline:
    def __init__(
        self, open_client: Callable[[], Any], topic: str | None = None, usual_silence: float = 0
    ) -> None:
        """A check asks about `topic`, or else about all topics."""
        self.client = open_client()
        self._open, self._topic, self._usual_silence = open_client, topic, usual_silence
        self.note_life()

    def note_life(self) -> None:
        self._checked_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._checked_at >= CHECK_SECONDS + self._usual_silence

    def replace_if_lost(self, discard: Callable[[Any], None] = _close) -> bool:
        """Now and then, see whether a new client gets an answer and the present one does not."""
        if not self.is_due:
            return False
        is_lost = False
        if not self._gets_answer(self.client):
            spare = self._open()
            # Asked again, in case an outage has only just ended.
            if is_lost := self._gets_answer(spare) and not self._gets_answer(self.client):
                log.warning("A Kafka client had stopped reconnecting, and is replaced.")
                self.client, spare = spare, self.client
            discard(spare)
        self.note_life()
        return is_lost

    def _gets_answer(self, client: Any) -> bool:
        try:
            client.list_topics(self._topic, _ANSWER_SECONDS)
        except KafkaException:
            return False
        return True
