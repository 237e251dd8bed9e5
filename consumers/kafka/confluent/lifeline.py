"""Replaces a client that has lost the cluster for good.

A broker that is starting or stopping can answer that the cluster has no brokers. librdkafka, from
2.13 on, then forgets them all and never connects again. The client only falls silent.
"""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException

from ..deadlines import call_within

log = logging.getLogger(__name__)

CHECK_SECONDS = 30.0
_ANSWER_SECONDS = 3.0  # Short, as the worker waits twice this long in a real outage.


def _close(client: Any) -> None:
    if hasattr(client, "close"):  # An admin client ends with its last reference.
        with suppress(TimeoutError, KafkaException):
            call_within(_ANSWER_SECONDS, client.close)


class Lifeline:
    def __init__(self, open_client: Callable[[], Any], topic: str | None = None) -> None:
        """A check asks about `topic`, or else about all topics."""
        self.client = open_client()
        self._open, self._topic = open_client, topic
        self.note_life()

    def note_life(self) -> None:
        self._checked_at = time.monotonic()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._checked_at >= CHECK_SECONDS

    def replace_if_lost(self, discard: Callable[[Any], None] = _close) -> bool:
        """Now and then, see whether a new client can connect and the present one cannot."""
        if not self.is_due:
            return False
        is_lost = False
        # First in haste, as a healthy client's answer would wait behind its own fetch.
        if not any(self._connects(self.client, wait) for wait in (0.001, _ANSWER_SECONDS)):
            spare = self._open()
            # Asked again, in case an outage has only just ended.
            has_cluster = self._connects(spare, _ANSWER_SECONDS)
            if is_lost := has_cluster and not self._connects(self.client, _ANSWER_SECONDS):
                log.warning("A Kafka client had stopped reconnecting, and is replaced.")
                self.client, spare = spare, self.client
            discard(spare)
        self.note_life()
        return is_lost

    def _connects(self, client: Any, seconds: float) -> bool:
        """A question that times out was at least sent, so that client is slow and not lost."""
        try:
            client.list_topics(self._topic, seconds)
        except KafkaException as exception:
            return bool(exception.args[0].code() != KafkaError._TRANSPORT)
        return True
