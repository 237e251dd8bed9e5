"""The demo's messages, topics and worker, with calls that wait for what the worker does."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from ..http.settings import HttpSettings
from ..kafka.errors import BrokerError
from ..kafka.interface import Cluster
from ..kafka.topics import ensure_topic
from ..worker.loop import Worker
from ..worker.settings import WorkerSettings

OpenCluster = Callable[[], AbstractContextManager[Cluster]]

_PATIENCE_SECONDS = 300  # The first run compiles kernels, on a machine that may be slow.
_POLL_SECONDS = 0.02


class Message(msgspec.Struct):
    id: str
    text: str
    label: str


def bundled_messages() -> list[Message]:
    """Invented English and Chinese messages, model-written and model-labelled."""
    lines = files(__package__).joinpath("messages.jsonl").read_bytes()
    return msgspec.json.Decoder(Message).decode_lines(lines)


class Stage:
    def __init__(self, open_cluster: OpenCluster, opened: ExitStack) -> None:
        """Makes new topics. `opened` closes the clients and deletes the state folder."""
        self.prefix = f"demo-{uuid.uuid4().hex[:8]}"
        self.settings = settings = WorkerSettings(
            labeled=f"{self.prefix}.labeled",
            unlabeled=f"{self.prefix}.unlabeled",
            output=f"{self.prefix}.predictions",
            state=Path(opened.enter_context(TemporaryDirectory(prefix="streamnb-demo-"))),
        )
        self._open_cluster = open_cluster
        cluster = opened.enter_context(open_cluster())
        outputs = settings.output, settings.dead_letter_topic
        for topic in (settings.labeled, settings.unlabeled, *outputs):
            ensure_topic(cluster, topic, 1)
        self._producer = opened.enter_context(closing(cluster.producer()))
        self._readers = {
            topic: opened.enter_context(closing(cluster.reader(topic, self.prefix)))
            for topic in outputs
        }
        for reader in self._readers.values():
            reader.assign({0: 0})

    @contextmanager
    def worker(self, http: HttpSettings | None = None) -> Iterator[Worker]:
        """Run a new worker on a thread, with its own clients, and stop it as SIGTERM would."""
        with (
            self._open_cluster() as cluster,
            ExitStack() as opened,
            ThreadPoolExecutor(1) as thread,
        ):
            worker = Worker(cluster, self.settings)
            if http:
                from ..http.backends.topics import serving_worker

                self.url = opened.enter_context(
                    serving_worker(worker, self.settings, cluster, http)
                )
            self._running = thread.submit(worker.run)
            try:
                self.wait_until(worker.caught_up.is_set)
                yield worker
            finally:
                worker.stop()
            self._running.result()

    def teach(self, messages: Sequence[Message]) -> None:
        self.send(self.settings.labeled, list(map(msgspec.json.encode, messages)))

    def ask(self, messages: Sequence[Message]) -> None:
        values = [msgspec.json.encode({"id": each.id, "text": each.text}) for each in messages]
        self.send(self.settings.unlabeled, values)

    def send(self, topic: str, values: Sequence[bytes]) -> None:
        self._producer.send(topic, [None] * len(values), values)
        self._producer.flush()

    def read(self, topic: str, count: int) -> list[dict[str, Any]]:
        values: list[bytes] = []

        def has_all() -> bool:
            values.extend(filter(None, self._readers[topic].poll(_POLL_SECONDS).values))
            return len(values) >= count

        self.wait_until(has_all)
        return list(map(msgspec.json.decode, values))

    def raise_failure(self) -> None:
        if self._running.done():
            self._running.result()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not condition():
            self.raise_failure()
            if time.monotonic() > deadline:
                raise BrokerError("the demo's worker has stalled; check that the broker is up")
            time.sleep(_POLL_SECONDS)
