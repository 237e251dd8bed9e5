"""Which labels a model has learned, and where in the labeled topic it goes on from."""

import hashlib
import logging
from typing import Any, Self

import msgspec

from streamnb.errors import ModelFileError

from ..kafka.errors import BrokerError
from ..kafka.interface import Cluster, Offsets, Topic
from ..kafka.positions import Position, format_offsets, parse_offsets, resolve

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


class Stream(msgspec.Struct, frozen=True):
    """The part of a checkpoint that ties its model to the labeled topic."""

    topic: str
    position: str
    lineage: str
    """A hash of `origin` and `legs`: all that shapes the model, but for the labels themselves."""
    origin: str
    """The digest of the model before its first label from Kafka, settings included."""
    legs: list[Leg]

    @classmethod
    def of(cls, topic: str, offsets: Offsets, origin: str, legs: list[Leg]) -> Self:
        lineage = hashlib.sha256(msgspec.json.encode([origin, legs], order="sorted"))
        return cls(topic, format_offsets(offsets), lineage.hexdigest()[:8], origin, legs)

    @classmethod
    def from_checkpoint(cls, stream: Any) -> Self:
        try:
            return msgspec.convert(stream, cls)
        except msgspec.ValidationError as error:
            raise ModelFileError(
                f"the checkpoint's Kafka offsets are unreadable ({error}); use a new --state folder"
            ) from error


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
    cluster: Cluster, topic: Topic, saved: Stream, fields: Any, accepted: Position | None
) -> Stream:
    """`saved` as it goes on. `accepted` applies only where the next label cannot be had."""
    offsets = dict.fromkeys(topic.partitions, 0) | parse_offsets(saved.position)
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
    elif saved.legs[-1].fields != fields:
        log.warning("The field options for %s differ from the checkpoint's", topic.name)
    else:
        return Stream.of(topic.name, offsets, saved.origin, saved.legs)
    legs = [*saved.legs, _leg(topic, offsets, fields, saved.position)]
    return Stream.of(topic.name, offsets, saved.origin, legs)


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
