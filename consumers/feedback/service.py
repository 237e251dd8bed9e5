"""Runs the resolver on a thread and connections of its own, so that no prediction waits for it."""

import logging
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from streamnb.errors import StreamNBError

from ..kafka.errors import OffsetGoneError, UnreachableError
from ..kafka.interface import Cluster
from ..kafka.topics import input_topics
from ..worker.counts import Counts
from ..worker.settings import WorkerSettings
from ..worker.timer import Timer
from .resolver import Resolver
from .settings import FeedbackSettings
from .stalls import StalledError

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.25
_RETRY_SECONDS = 1.0


class _StopError(Exception):
    """Breaks off long work. Nothing of its batch is committed."""


class FeedbackService:
    def __init__(
        self, cluster: Cluster, worker: WorkerSettings, settings: FeedbackSettings, counts: Counts
    ) -> None:
        (topic,) = input_topics(cluster, {settings.topic: True}, create=worker.create_topics)
        self.topic = topic
        self._backlog = cluster.start_offsets(topic), cluster.end_offsets(topic)
        self._stopping = threading.Event()
        self._thread = ThreadPoolExecutor(1, "feedback")
        self._outcome = self._thread.submit(self._run, cluster.another(), worker, settings, counts)

    def has_finished(self) -> bool:
        """True once a worker that runs until caught up has resolved what waited at its start."""
        return self._outcome.done() and not self._outcome.exception()

    def raise_failure(self) -> None:
        if self._outcome.done():
            self._outcome.result()

    def close(self) -> None:
        self._stopping.set()
        self._thread.shutdown()

    def _go_on(self) -> None:
        if self._stopping.is_set():
            raise _StopError

    def _run(
        self, cluster: Cluster, worker: WorkerSettings, settings: FeedbackSettings, counts: Counts
    ) -> None:
        try:
            with (
                closing(cluster),
                closing(Resolver(cluster, worker, settings, counts, self._go_on)) as resolver,
                suppress(_StopError),
            ):
                self._resolve(resolver, worker.until_caught_up)
        except sqlite3.Error as error:
            raise StreamNBError(
                f"the feedback index in {worker.state} failed ({error}); "
                "make room on that disk, or lower --feedback-disk"
            ) from error

    def _resolve(self, resolver: Resolver, until_caught_up: bool) -> None:
        timer = Timer(_CHECK_SECONDS)
        while not self._stopping.is_set():
            try:
                resolver.step()
                if until_caught_up and timer.due:
                    if resolver.has_passed(*self._backlog):
                        return
                    timer.restart()
            except (UnreachableError, OffsetGoneError, StalledError) as error:
                log.warning("Feedback waits, and will be read again: %s", error)
                resolver.leave()
                if isinstance(error, OffsetGoneError):  # Retention has overtaken a reader.
                    resolver.drop_index()
                self._stopping.wait(_RETRY_SECONDS)
