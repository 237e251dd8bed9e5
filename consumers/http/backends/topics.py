"""A worker's service. It has its own threads and Kafka clients, so the worker never waits."""

import logging
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import msgspec

from ...kafka.errors import BrokerError
from ...kafka.interface import Cluster, Member, Offsets, Producer, Topic
from ...kafka.positions import parse_offsets
from ...kafka.topics import FORMAT_HEADER
from ...pipeline.predicting import Extras
from ...records import Example, Rejection, as_string
from ...worker.loop import Worker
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


def _watch_lag(
    service: Service, cluster: Cluster, settings: WorkerSettings, stopping: threading.Event
) -> None:
    def behind(topic: Topic, offsets: Offsets) -> int:
        starts, ends = cluster.start_offsets(topic), cluster.end_offsets(topic)
        return sum(max(0, ends[p] - max(offsets.get(p, 0), starts[p])) for p in topic.partitions)

    group: Member | None = None  # It never joins, and only reads the group's offsets.
    with ExitStack() as opened:
        while not stopping.wait(LAG_SECONDS if group else LAG_SECONDS / 4):
            if service.live.model is None:
                continue
            lag = {}
            try:
                name = f"streamnb-lag-{uuid.uuid4().hex}"
                group = group or opened.enter_context(
                    closing(cluster.member(settings.unlabeled, settings.group_id, name))
                )
                if topic := cluster.topic(settings.labeled):
                    learned = parse_offsets(service.live.version.partition("@")[2])
                    lag["labeled", topic.name] = behind(topic, learned)
                if topic := cluster.topic(settings.unlabeled):
                    lag["unlabeled", topic.name] = behind(topic, group.committed(topic.partitions))
            except BrokerError as error:
                log.debug("The lag is unknown: %s", error)
            service.lag = lag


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
            _watch_lag(service, own, settings, stopping)

    thread = threading.Thread(target=watch, name="lag", daemon=True)
    thread.start()
    try:
        with serving(service, http, Extras(settings.losses, settings.explain)) as url:
            yield url
    finally:
        stopping.set()
        thread.join(_STOP_SECONDS)
