"""Teaches the model the whole labeled topic, each label exactly once."""

import logging

import msgspec

from streamnb.errors import ModelFullError
from streamnb.models.base import Model
from streamnb.storage.folder import StateFolder

from ..kafka.errors import OffsetGoneError
from ..kafka.interface import Offsets, Reader
from ..kafka.positions import format_offsets, parse_offsets
from ..pipeline.live import Live
from ..pipeline.teaching import teach
from .counts import Counts
from .dead_letters import DeadLetters
from .decoding import BatchDecoder
from .lineage import LabelsLostError, Stream
from .quality import QualityWatch

log = logging.getLogger(__name__)


class Learner:
    def __init__(
        self,
        model: Model,
        stream: Stream,
        reader: Reader,
        decoder: BatchDecoder,
        folder: StateFolder,
        dead_letters: DeadLetters,
        counts: Counts,
        live: Live,
    ) -> None:
        """`folder` already holds `model` at `stream`."""
        self._model = model
        self._saved = stream
        self._offsets = parse_offsets(stream.position)
        self._reader = reader
        self._decoder = decoder
        self._folder = folder
        self._dead_letters = dead_letters
        self._counts = counts
        self._quality = QualityWatch(counts)
        self._live = live
        live.open(model, self.version)
        reader.assign(self._offsets)

    @property
    def version(self) -> str:
        """The `model` value of a prediction made now."""
        return f"{self._saved.lineage}@{format_offsets(self._offsets)}"

    def has_reached(self, ends: Offsets) -> bool:
        return all(self._offsets[partition] >= end for partition, end in ends.items())

    def step(self, timeout: float) -> int:
        """Learn one batch, and return its size."""
        try:
            batch = self._reader.poll(timeout)
        except OffsetGoneError as error:
            raise LabelsLostError(
                f"{self._saved.topic} no longer holds the next label, at "
                f"{format_offsets(self._offsets)}: it expired, or the topic was cut or made again"
            ) from error
        # Even without a batch, the reader may have passed transaction markers.
        reached = self._offsets | self._reader.positions()
        if batch:
            rows, examples, rejected = self._decoder.decode(batch, range(len(batch)))
            try:
                with self._live.lock:
                    lesson = teach(self._model, examples, watch=True)
                    self._move_to(reached)
            except ModelFullError as error:
                # The batch may be half learned, so nothing may save the model after this.
                raise ModelFullError(
                    f"the labels after {self.version} do not fit, so the worker needs a new "
                    f"--state folder and other settings: {error}"
                ) from error
            self._quality.note(lesson)
            refused = [(rows[place], reason) for place, reason in lesson.rejected]
            self._dead_letters.send(batch, rejected + refused)
            self._counts.labels += len(examples) - len(refused)
            self._counts.skipped += len(batch) - len(examples) - len(rejected)
        elif reached != self._offsets:
            self._move_to(reached)
        return len(batch)

    def _move_to(self, offsets: Offsets) -> None:
        self._offsets = offsets
        self._live.version = self.version

    def follow(self, partitions: range) -> None:
        """Read any partition that is new, from its start."""
        if added := [partition for partition in partitions if partition not in self._offsets]:
            log.info("%s has grown to %d partitions", self._saved.topic, len(partitions))
            self._move_to(self._offsets | dict.fromkeys(added, 0))
            self._reader.assign(self._offsets)

    def checkpoint(self) -> None:
        stream = msgspec.structs.replace(self._saved, position=format_offsets(self._offsets))
        if stream != self._saved:
            # A bad record behind the checkpoint is never read again, so its letter goes first.
            self._dead_letters.flush()
            self._folder.save(self._model, msgspec.to_builtins(stream))
            self._saved = stream
