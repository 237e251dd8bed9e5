"""Publishes the messages that the model is least sure of, for people to label."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

import msgspec

from streamnb.asking import Asker

from ...kafka.interface import Batch, Producer
from ...kafka.topics import FORMAT_HEADER
from ...pipeline.predicting import Prediction
from ...records import Rejection, as_string
from ..counts import Counts
from ..decoding import BatchDecoder
from ..timer import Allowance

_Question = tuple[float, bytes, bytes]  # The lead of the likeliest class, a key and a value.


@dataclass
class Reviewer:
    topic: str
    allowance: Allowance
    decoder: BatchDecoder
    producer: Producer
    max_bytes: int
    counts: Counts

    def __post_init__(self) -> None:
        self._asker = Asker()
        # The least sure message that the rate held back competes for the next turn.
        self._runner_up: list[_Question] = []

    def send(
        self, batch: Batch, rows: Sequence[int], predictions: Sequence[Prediction]
    ) -> list[Rejection]:
        """Rejects nothing: a message too large to ask about is passed over."""
        turns, unsure = self.allowance.left(), []
        for place, prediction in enumerate(predictions):
            # A model that is not ready gives no probabilities, and needs any label.
            p1, p2, *_ = prediction.probabilities.values() or (0, 0)
            if self._asker.ask(p1, p2):
                unsure.append((p1 - p2, place))
        questions = self._runner_up
        for lead, place in heapq.nsmallest(turns + 1, unsure):
            key, value = self._compose(batch, rows[place], predictions[place])
            if len(key) + len(value) <= self.max_bytes:
                questions.append((lead, key, value))
        questions.sort(key=itemgetter(0))
        self._runner_up = questions[turns : turns + 1]
        if chosen := questions[:turns]:
            _, keys, values = zip(*chosen, strict=True)
            self.producer.send(self.topic, keys, values, [FORMAT_HEADER])
            self.allowance.spend(len(chosen))
            self.counts.reviews += len(chosen)
        return []

    def _compose(self, batch: Batch, row: int, prediction: Prediction) -> tuple[bytes, bytes]:
        (message,) = self.decoder.decode(batch, range(row, row + 1)).records
        # Not "label", or an unread question that was sent back would teach the model its own guess.
        guess = {"predicted": prediction.label, "probabilities": prediction.probabilities}
        place = {"id": prediction.id, "origin": prediction.origin, "model": prediction.model}
        question = msgspec.to_builtins(message) | place | guess
        return as_string(prediction.id).encode(), msgspec.json.encode(question)
