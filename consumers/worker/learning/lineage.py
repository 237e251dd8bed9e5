"""Which labels a model has learned, and where in the labeled topic it goes on from."""

import hashlib
import logging
from collections.abc import Sequence
from typing import Any, Self

import msgspec

from streamnb.errors import ModelFileError

from ...kafka.errors import BrokerError
from ...kafka.interface import Batch, Cluster, Offsets, Topic
from ...kafka.positions import Position, format_offsets, parse_offsets, resolve
from ...records import Fields
from .fingerprints import is_rewritten

log = logging.getLogger(__name__)


class LabelsLostError(BrokerError):
    """The labeled topic no longer continues where the model left off."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"{problem}; to keep the model and go on without the missing labels, "
            "start with --labeled-from earliest"
        )


class Leg(msgspec.Struct, frozen=True):
    """A stretch of one topic, read without gaps and with one set of field options."""

    topic_id: str
    start: str
    """The partitions that do not start at 0, so that adding a partition changes nothing."""
    fields: Any
    previous_end: str = ""


class Skip(msgspec.Struct, frozen=True, order=True):
    """Labels that a replay left out, and that a worker which goes on from it leaves out too."""

    topic_id: str
    partition: int
    start: int
    end: int


class Stream(msgspec.Struct, frozen=True, omit_defaults=True):
    """The part of a checkpoint that ties its model to the labeled topic."""

    topic: str
    position: str
    lineage: str
    """A hash of `origin`, `legs` and `skips`: all that shapes the model but the labels."""
    origin: str
    """The digest of the model before its first label from Kafka, settings included."""
    legs: list[Leg]
    skips: list[Skip] = []
    last: dict[str, str] = {}
    """For each partition, the offset and hash of the last record read."""

    @classmethod
    def of(
        cls, topic: str, offsets: Offsets, origin: str, legs: list[Leg], skips: Sequence[Skip] = ()
    ) -> Self:
        lineage = hashlib.sha256(msgspec.json.encode([origin, legs, *skips], order="sorted"))
        return cls(topic, format_offsets(offsets), lineage.hexdigest()[:8], origin, legs, [*skips])

    @property
    def name(self) -> str:
        """The `model` value of its predictions."""
        return f"{self.lineage}@{self.position}"

    def without_skipped(self, batch: Batch, topic_id: str) -> Batch:
        for skip in self.skips:
            if skip.topic_id == topic_id:
                places = enumerate(zip(batch.partitions, batch.offsets, strict=True))
                left_out = range(skip.start, skip.end)
                batch = batch.take(
                    [row for row, (p, at) in places if p != skip.partition or at not in left_out]
                )
        return batch

    @classmethod
    def from_checkpoint(cls, stream: Any) -> Self:
        try:
            found = msgspec.convert(stream, cls)
            for leg in found.legs:
                parse_offsets(leg.start), parse_offsets(leg.previous_end)
            if not (found.legs and parse_offsets(found.position)):
                raise ValueError("they are empty")
        except ValueError as error:
            raise ModelFileError(
                f"the checkpoint's Kafka offsets are unreadable ({error!s:.200}); "
                "use a new --state folder"
            ) from error
        return found


def plain_fields(fields: Fields) -> Any:
    """As they come back from a checkpoint, so that the two compare equal."""
    return msgspec.json.decode(msgspec.json.encode(fields))


def begin(
    cluster: Cluster, topic: Topic, origin: str, fields: Any, accepted: Position | None
) -> Stream:
    """The stream of a model that has not read this topic yet."""
    offsets = resolve("earliest" if accepted is None else accepted, cluster, topic)
    if accepted is None and any(offsets.values()):
        raise LabelsLostError(
            f"{topic.name} has lost its oldest labels and starts at {format_offsets(offsets)}"
        )
    return Stream.of(topic.name, offsets, origin, [_leg(topic, offsets, fields)])


def resume(
    cluster: Cluster,
    topic: Topic,
    saved: Stream,
    fields: Any,
    accepted: Position | None,
    group: str,
) -> Stream:
    """`saved` as it goes on. `accepted` applies only where the next label cannot be had."""
    offsets = dict.fromkeys(topic.partitions, 0) | parse_offsets(saved.position)
    if len(saved.legs) == 1 and saved.legs == [_leg(topic, offsets, saved.legs[0].fields)]:
        # Nothing is read yet, so options that were wrong need leave no trace in the lineage.
        if isinstance(accepted, dict):
            offsets = resolve(accepted, cluster, topic)
        saved = msgspec.structs.replace(saved, legs=[_leg(topic, offsets, fields)])
    if saved.legs[-1].topic_id != topic.id:
        problem = (
            f"{topic.name} was deleted and made again since the checkpoint"
            if saved.topic == topic.name
            else f"the checkpoint was learned from {saved.topic}, not {topic.name}"
        )
        offsets = resolve(_accept(problem, accepted), cluster, topic)
    elif lost := _lost(cluster, topic, offsets):
        problem = (
            f"the checkpoint needs {topic.name} from {format_offsets(offsets)}, but it holds only "
            f"{format_offsets(cluster.start_offsets(topic))} to "
            f"{format_offsets(cluster.end_offsets(topic))}"
        )
        chosen = resolve(_accept(problem, accepted), cluster, topic)
        # Never back over labels that the model has, which would count them twice.
        offsets |= {partition: max(chosen[partition], lost[partition]) for partition in lost}
    elif is_rewritten(cluster, topic, saved.last, group):
        _accept(f"{topic.name} was cut short and has grown back past {saved.position}", accepted)
    elif saved.legs[-1].fields != fields:
        log.warning("The field options for %s differ from the checkpoint's", topic.name)
    else:
        same = Stream.of(topic.name, offsets, saved.origin, saved.legs, saved.skips)
        return msgspec.structs.replace(same, last=saved.last)
    legs = [*saved.legs, _leg(topic, offsets, fields, saved.position)]
    return Stream.of(topic.name, offsets, saved.origin, legs, saved.skips)


def _lost(cluster: Cluster, topic: Topic, offsets: Offsets) -> Offsets:
    """For each partition that lacks its offset, the nearest one that it has."""
    starts, ends = cluster.start_offsets(topic), cluster.end_offsets(topic)
    nearest = {each: min(max(offsets[each], starts[each]), ends[each]) for each in topic.partitions}
    return {each: offset for each, offset in nearest.items() if offset != offsets[each]}


def _accept(problem: str, accepted: Position | None) -> Position:
    if accepted is None:
        raise LabelsLostError(problem)
    log.warning("Going on as --labeled-from allows, although %s", problem)
    return accepted


def _leg(topic: Topic, offsets: Offsets, fields: Any, previous_end: str = "") -> Leg:
    start = format_offsets({partition: offset for partition, offset in offsets.items() if offset})
    return Leg(topic.id, start, fields, previous_end)
