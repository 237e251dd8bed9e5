"""Teaches the model the whole labeled topic, each label exactly once."""

import logging

import msgspec

from streamnb.errors import ModelFullError
from streamnb.models.base import Model

from ...kafka.errors import OffsetGoneError
from ...kafka.interface import Offsets, Reader
from ...kafka.positions import format_offsets, parse_offsets
from ...pipeline.live import Live
from ...pipeline.teaching import teach
from ..counts import Counts
from ..decoding import BatchDecoder
from .bad_labels import BadLabels
from .fingerprints import last_records
from .lineage import LabelsLostError, Stream
from .quality import QualityWatch
from .saver import Saver

log = logging.getLogger(__name__)


class Learner:
    def __init__(
        self,
        model: Model,
        stream: Stream,
        reader: Reader,
        decoder: BatchDecoder,
        saver: Saver,
        bad_labels: BadLabels,
        counts: Counts,
        live: Live,
    ) -> None:
        """`saver` has already saved `model` at `stream`."""
        self._model = model
        self._stream = stream
        self._offsets = parse_offsets(stream.position)
        self._last = dict(stream.last)
        self._reader = reader
        self._decoder = decoder
        self._saver = saver
        self._paused = False
        self._bad_labels = bad_labels
        self._counts = counts
        self._quality = QualityWatch(counts)
        self._live = live
        live.open(model, self.version)
        reader.assign(self._offsets)

    @property
    def version(self) -> str:
        """The `model` value of a prediction made now."""
        return f"{self._stream.lineage}@{format_offsets(self._offsets)}"

    @property
    def offsets(self) -> Offsets:
        return dict(self._offsets)

    def has_reached(self, ends: Offsets) -> bool:
        return all(self._offsets[partition] >= end for partition, end in ends.items())

    def step(self, timeout: float) -> int:
        """Learn one batch, and return its size."""
        if self._paused or not self._saver.is_idle(timeout):
            return 0
        try:
            batch = self._reader.poll(timeout)
        except OffsetGoneError as error:
            raise LabelsLostError(
                f"{self._stream.topic} no longer holds the next label, at "
                f"{format_offsets(self._offsets)}: it expired, or the topic was cut or made again"
            ) from error
        # Even without a batch, the reader may have passed transaction markers.
        reached = self._offsets | self._reader.positions()
        self._last |= last_records(batch)
        if batch := self._stream.without_skipped(batch, self._stream.legs[-1].topic_id):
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
            self._bad_labels.send(batch, rejected + refused)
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
            log.info("%s has grown to %d partitions", self._stream.topic, len(partitions))
            self._move_to(self._offsets | dict.fromkeys(added, 0))
            self._reader.assign(self._offsets)

    def start_checkpoint(self, *, patient: bool) -> bool:
        """Save on a thread, learning nothing meanwhile. If False, call this again soon."""
        self._paused = patient and self._bad_labels.awaits_reporter()
        if not self._paused:
            self._saver.start(self._ready_to_save())
        return not self._paused

    def checkpoint(self) -> None:
        self._saver.save(self._ready_to_save())

    def _ready_to_save(self) -> Stream:
        # A bad record behind the checkpoint is never read again, so its letter goes first.
        self._bad_labels.flush()
        position = format_offsets(self._offsets)
        return msgspec.structs.replace(self._stream, position=position, last=dict(self._last))
