"""Which labels a replay must learn, and the latest saved model that it can go on from."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from streamnb.errors import DamagedFileError, ModelFileError, SettingsError
from streamnb.models.base import Model
from streamnb.storage.checkpoint import Checkpoint, read_file
from streamnb.storage.folder import checkpoint_paths

from ..kafka.interface import Cluster, Offsets, Topic
from ..kafka.positions import format_offsets, parse_offsets, resolve
from ..worker.learning.lineage import Skip, Stream
from ..worker.learning.start import BASE_FILE
from .settings import ReplaySettings


class Start(NamedTuple):
    model: Model
    leg: int
    offsets: Offsets
    last: Mapping[str, str] = {}
    """The fingerprints of its last records, if it is in the final leg."""


def goal_of(cluster: Cluster, topic: Topic, history: Stream, settings: ReplaySettings) -> Stream:
    """`history`, ended at --to and without --skip."""
    position, lineage = settings.to
    ends = resolve(position, cluster, topic)
    skips = _merged([*history.skips, *_asked_skips(cluster, topic, settings)])
    goals = [
        Stream.of(topic.name, ends, history.origin, history.legs[:count], skips)
        for count, leg in enumerate(history.legs, 1)
        if leg.topic_id == topic.id and _within(parse_offsets(leg.start), ends)
    ]
    if not goals:
        raise SettingsError(
            f"this model's history on the present {topic.name} does not reach "
            f"{format_offsets(ends)}; choose a later --to, or leave out --base"
        )
    for goal in reversed(goals):
        if lineage in (None, goal.lineage):
            return goal
    raise SettingsError(
        f"--to names lineage {lineage}, but these options give {goals[-1].lineage}; pass the "
        "worker's state folder as --base, or repeat its model options, field options and --skip"
    )


def start_for(goal: Stream, base: Path, newest: Checkpoint) -> Start:
    """The newest model in `base` that holds nothing which `goal` leaves out."""
    for saved in _saved_models(base, newest):
        stream = Stream.from_checkpoint(saved.stream) if saved.stream else None
        if stream and _leads_to(stream, goal):
            last = stream.last if stream.legs == goal.legs else {}
            return Start(saved.model, len(stream.legs) - 1, parse_offsets(stream.position), last)
        if (not stream or stream.origin != goal.origin) and saved.model.digest() == goal.origin:
            return Start(saved.model, 0, parse_offsets(goal.legs[0].start))
    if (empty := newest.model.clone()).digest() == goal.origin:
        return Start(empty, 0, parse_offsets(goal.legs[0].start))
    raise ModelFileError(
        f"every model in {base} has learned labels that this replay leaves out; "
        "pass an older checkpoint, or the first worker's own base, as --base"
    )


def _saved_models(base: Path, newest: Checkpoint) -> Iterator[Checkpoint]:
    yield newest
    for path in [*checkpoint_paths(base)[1:], base / BASE_FILE] if base.is_dir() else []:
        try:
            yield read_file(path)
        except (DamagedFileError, FileNotFoundError):  # A running worker deletes old ones.
            continue


def _leads_to(stream: Stream, goal: Stream) -> bool:
    offsets = parse_offsets(stream.position)

    def passed(skips: Sequence[Skip]) -> list[tuple[str, int, int, int]]:
        cut = [
            (s.topic_id, s.partition, s.start, min(s.end, offsets.get(s.partition, 0)))
            for s in skips
        ]
        return [skip for skip in cut if skip[2] < skip[3]]

    return (
        (stream.origin, stream.legs) == (goal.origin, goal.legs[: len(stream.legs)])
        and _within(offsets, parse_offsets(goal.position))
        and passed(stream.skips) == passed(goal.skips)
    )


def _within(offsets: Offsets, ends: Offsets) -> bool:
    return all(offset <= ends.get(partition, 0) for partition, offset in offsets.items())


def _asked_skips(cluster: Cluster, topic: Topic, settings: ReplaySettings) -> Iterator[Skip]:
    for first, last in settings.skip:
        if isinstance(first, dict) and isinstance(last, dict) and first.keys() != last.keys():
            raise SettingsError("both ends of a --skip range must name the same partitions")
        starts, ends = resolve(first, cluster, topic), resolve(last, cluster, topic)
        if starts == ends or not _within(starts, ends):
            raise SettingsError(
                f"--skip {format_offsets(starts)}..{format_offsets(ends)} leaves out no labels; "
                "give the first position to leave out, and then the first to keep"
            )
        yield from (Skip(topic.id, p, at, ends[p]) for p, at in starts.items() if at < ends[p])


def _merged(skips: Sequence[Skip]) -> list[Skip]:
    """In one form, so that the same labels left out give the same lineage."""
    merged: list[Skip] = []
    for skip in sorted(skips):
        last = merged[-1] if merged else None
        same = last and (last.topic_id, last.partition) == (skip.topic_id, skip.partition)
        if last and same and skip.start <= last.end:
            merged[-1] = Skip(last.topic_id, last.partition, last.start, max(last.end, skip.end))
        else:
            merged.append(skip)
    return merged
