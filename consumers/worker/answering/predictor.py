"""Answers batches of the unlabeled topic."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from streamnb.models.base import Model

from ...kafka.interface import Batch, Producer
from ...pipeline.predicting import PART_RECORDS, Extras, Part, Prediction, encode_each, predict
from ...records import Rejection
from ..counts import Counts
from ..dead_letters import DeadLetters
from ..decoding import BatchDecoder

Outlet = Callable[[Batch, Sequence[int], Sequence[Prediction]], list[Rejection]]
"""Queues further output for predicted rows, and returns the rows that need a dead letter."""


@dataclass
class Predictor:
    """`dead_letters` and `outlets` must write through `producer`, so that one flush covers all."""

    decoder: BatchDecoder
    producer: Producer
    output: str
    max_bytes: int
    dead_letters: DeadLetters
    counts: Counts
    extras: Extras
    outlets: Sequence[Outlet] = ()

    def answer(self, batch: Batch, model: Model, version: str) -> None:
        """Queue a prediction or a dead letter for each record."""
        rejected: list[Rejection] = []
        parts = self._parts(batch, rejected)
        for rows, predictions in predict(model, parts, version, rejected, self.extras):
            rejected += self._send(batch, rows, encode_each(predictions))
            for outlet in self.outlets:
                rejected += outlet(batch, rows, predictions)
        self.dead_letters.send(batch, list(dict(rejected).items()))  # One letter a row.

    def _parts(self, batch: Batch, rejected: list[Rejection]) -> Iterator[Part]:
        for start in range(0, len(batch), PART_RECORDS):
            part = range(len(batch))[start : start + PART_RECORDS]
            rows, records, undecoded = self.decoder.decode(batch, part)
            self.counts.skipped += len(part) - len(records) - len(undecoded)
            rejected += undecoded
            yield Part(rows, records, batch.origins(rows))

    def _send(self, batch: Batch, rows: Sequence[int], values: list[bytes]) -> list[Rejection]:
        """Returns the rows whose predictions cannot fit, which would block their partition."""
        keys = list(map(batch.keys.__getitem__, rows))
        too_large = []
        longest_key = max(map(len, filter(None, keys)), default=0)
        if longest_key + max(map(len, values), default=0) > self.max_bytes:
            pairs = zip(keys, values, strict=True)
            fits = [len(key or b"") + len(value) <= self.max_bytes for key, value in pairs]
            too_large = [row for row, fit in zip(rows, fits, strict=True) if not fit]
            keys, values = list(compress(keys, fits)), list(compress(values, fits))
        # Without the format header: it matters only to input, and would cost a tenth of the speed.
        self.producer.send(self.output, keys, values)
        self.counts.predictions += len(values)
        reason = f"with its key and id, the prediction is over {self.max_bytes:,} bytes"
        return [(row, reason) for row in too_large]
