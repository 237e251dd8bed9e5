"""Writes a labeled record, or a dead letter, for each piece of feedback."""

import msgspec

from ..kafka.interface import Batch, Cluster
from ..kafka.topics import FORMAT_HEADER
from ..records import Decoded, as_string
from ..worker.counts import Counts
from ..worker.dead_letters import DeadLetters
from ..worker.settings import WorkerSettings
from .index import MessageIndex
from .joining import Fetch, join


class LabelWriter:
    def __init__(self, cluster: Cluster, worker: WorkerSettings, counts: Counts) -> None:
        self._producer = producer = cluster.producer()
        self._labeled = worker.labeled
        self._max_bytes = max_bytes = cluster.max_record_bytes
        self._counts = counts
        self._letters = DeadLetters(producer, worker.dead_letter_topic, max_bytes, counts)

    def write(
        self, batch: Batch, decoded: Decoded, index: MessageIndex | None, fetch: Fetch
    ) -> None:
        """Returns once the broker has acknowledged everything."""
        rejected, keys, values = list(decoded.rejected), [], []
        for row, example in zip(decoded.rows, join(decoded.records, index, fetch), strict=True):
            if isinstance(example, str):
                rejected.append((row, example))
                continue
            key, value = as_string(example.id).encode(), msgspec.json.encode(example)
            if len(key) + len(value) > self._max_bytes:
                rejected.append((row, "with its message, the label is over -X max.request.size"))
                continue
            keys.append(key)
            values.append(value)
        self._producer.send(self._labeled, keys, values, [FORMAT_HEADER])
        self._letters.send(batch, rejected)
        self._producer.flush()
        self._counts.feedback += len(values)

    def close(self) -> None:
        self._producer.close()
