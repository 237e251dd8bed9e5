"""Forwards each message, as it came, to the topic for its verdict."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from msgspec import UNSET

from ...kafka.interface import Batch, Headers, Producer
from ...pipeline.predicting import Prediction
from ...records import Rejection

_HEADER_OVERHEAD = 10  # Two lengths.


@dataclass
class Router:
    routes: Mapping[str, str]
    default: str
    producer: Producer
    max_bytes: int

    def send(
        self, batch: Batch, rows: Sequence[int], predictions: Sequence[Prediction]
    ) -> list[Rejection]:
        """Queue the rows in order. Returns those too large, which would block their partition."""
        bound: dict[str, list[tuple[Headers, bytes | None, bytes]]] = defaultdict(list)
        too_large = []
        for row, prediction in zip(rows, predictions, strict=True):
            headers, key, value = batch.headers(row), batch.keys[row], batch.values[row] or b""
            topic = self._topic_for(prediction)
            size = len(key or b"") + len(value) + (_size(headers) if headers else 0)
            if size <= self.max_bytes:
                bound[topic].append((headers, key, value))
            else:
                reason = (
                    f"the record has {size:,} bytes, too many to route to {topic}; "
                    "raise -X max.request.size and that topic's max.message.bytes"
                )
                too_large.append((row, reason))
        for topic, records in bound.items():
            for headers, run in groupby(records, itemgetter(0)):
                _, keys, values = zip(*run, strict=True)
                self.producer.send(topic, keys, values, headers)
        return too_large

    def _topic_for(self, prediction: Prediction) -> str:
        # Without a loss table the action is unset. With one, it is None for a class it lacks.
        name = prediction.label if prediction.action is UNSET else prediction.action
        if prediction.status != "ok" or name is None:
            return self.default
        return self.routes.get(name, self.default)


def _size(headers: Headers) -> int:
    return sum(len(name.encode()) + len(value or b"") + _HEADER_OVERHEAD for name, value in headers)
