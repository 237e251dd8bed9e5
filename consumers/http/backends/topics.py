"""A worker's service. It has its own threads and Kafka clients, so the worker never waits."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import msgspec

from ...kafka.errors import BrokerError
from ...kafka.interface import Cluster, Offsets, Producer, Topic
from ...kafka.positions import parse_offsets
from ...kafka.topics import FORMAT_HEADER
from ...pipeline.predicting import Extras
from ...records import Example, Rejection, as_string
from ...worker.loop import Worker
from ...worker.membership import last_commits
from ...worker.settings import WorkerSettings
from ..access import RefusalError
from ..server import serving
from ..service import Service
from ..settings import HttpSettings

log = logging.getLogger(__name__)

LAG_SECONDS = 2.0
_STOP_SECONDS = 2.0


class _Labeler:
    def __init__(self, cluster: Cluster, topic: str) -> None:
        self._cluster, self._topic = cluster, topic
        self._producer: Producer | None = None
        self._sending = threading.Lock()

    def store(self, examples: Sequence[Example]) -> list[Rejection]:
        keys = [None if each.id is None else as_string(each.id).encode() for each in examples]
        values = list(map(msgspec.json.encode, examples))
        limit = self._cluster.max_record_bytes
        if any(len(key or b"") + len(v) > limit for key, v in zip(keys, values, strict=True)):
            raise RefusalError(413, f"a label is over the topic's limit of {limit:,} bytes")
        with self._sending:
            self._producer = self._producer or self._cluster.producer()
            try:
                self._producer.send(self._topic, keys, values, [FORMAT_HEADER])
                self._producer.flush()
            except BrokerError:
                self._drop()  # One failure spoils a producer for good.
                raise
        return []

    def close(self) -> None:
        if self._sending.acquire(timeout=_STOP_SECONDS):
            self._drop()

    def _drop(self) -> None:
        if self._producer:
            self._producer.close()
            self._producer = None


def _lag(cluster: Cluster, settings: WorkerSettings, version: str) -> dict[tuple[str, str], int]:
    def behind(topic: Topic, offsets: Offsets) -> int:
        starts, ends = cluster.start_offsets(topic), cluster.end_offsets(topic)
        return sum(max(0, ends[p] - max(offsets.get(p, 0), starts[p])) for p in topic.partitions)

    lag = {}
    try:
        if topic := cluster.topic(settings.labeled):
            lag["labeled", topic.name] = behind(topic, parse_offsets(version.partition("@")[2]))
        if topic := cluster.topic(settings.unlabeled):
            committed = last_commits(cluster, topic, settings.group_id)
            lag["unlabeled", topic.name] = behind(topic, committed)
    except BrokerError as error:
        log.debug("The lag is unknown: %s", error)
    return lag


@contextmanager
def serving_worker(
    worker: Worker, settings: WorkerSettings, cluster: Cluster, http: HttpSettings
) -> Iterator[str]:
    """Enter it before the worker runs. Gives the page's address."""
    own, stopping = cluster.another(), threading.Event()
    labeler = _Labeler(own, settings.labeled)
    service = Service(
        worker.live, worker.counts, settings.state, worker.caught_up.is_set, labeler.store
    )

    def watch() -> None:
        # Closed here, as a question to a broker that is away may outlast the stop.
        with closing(own), closing(labeler):
            while not stopping.wait(LAG_SECONDS):
                if worker.live.version:
                    service.lag = _lag(own, settings, worker.live.version)

    thread = threading.Thread(target=watch, name="lag", daemon=True)
    thread.start()
    try:
        with serving(service, http, Extras(settings.losses, settings.explain)) as url:
            yield url
    finally:
        stopping.set()
        thread.join(_STOP_SECONDS)
