"""Learns the labeled topic up to a position, exactly as a worker did or would have."""

import dataclasses
import logging
import shutil

import msgspec

from streamnb.errors import ModelFileError, SettingsError
from streamnb.models.base import Model
from streamnb.storage.checkpoint import write_file
from streamnb.storage.folder import StateFolder, checkpoint_paths, read_checkpoint

from ..kafka.errors import BrokerError, OffsetGoneError
from ..kafka.interface import Cluster, Topic
from ..kafka.positions import parse_offsets
from ..kafka.ranges import read_range
from ..pipeline.teaching import teach
from ..progress import Progress
from ..records import Fields
from ..worker.decoding import BatchDecoder
from ..worker.learning.fingerprints import last_records
from ..worker.learning.lineage import Stream, begin, plain_fields
from ..worker.learning.start import BASE_FILE, OpenModel
from .history import Start, goal_of, start_for
from .settings import ReplaySettings

log = logging.getLogger(__name__)


def rebuild(
    cluster: Cluster, topic: Topic, settings: ReplaySettings, open_model: OpenModel
) -> tuple[Model, Stream]:
    """The result is the only checkpoint of a new state folder, where a worker can go on from."""
    with StateFolder(settings.state) as folder:
        if checkpoint_paths(folder.path):
            raise SettingsError(f"{folder.path} already holds a model; name a new --state folder")
        base, kept_base = settings.base, folder.path / BASE_FILE
        saved = read_checkpoint(base) if base else None
        model = open_model(saved.model if saved else None)
        fields = plain_fields(settings.labeled_fields)
        if base and saved and saved.stream and saved.stream.get("topic") == topic.name:
            history = Stream.from_checkpoint(saved.stream)
            if settings.typed_labeled_from:
                raise SettingsError(
                    f"{base} already says where its labels start; leave out --labeled-from and "
                    "pass over labels with --skip, or leave out --base"
                )
            if fields not in [plain_fields(Fields()), *(leg.fields for leg in history.legs)]:
                raise SettingsError(
                    f"{base} was learned with other field options; leave out those, or --base"
                )
            goal = goal_of(cluster, topic, history, settings)
            start = start_for(goal, base, saved)
            if (base / BASE_FILE).is_file():
                shutil.copy(base / BASE_FILE, kept_base)
        else:
            history = begin(cluster, topic, model.digest(), fields, settings.labeled_from)
            goal = goal_of(cluster, topic, history, settings)
            start = Start(model, 0, parse_offsets(history.position))
            if saved:
                write_file(kept_base, model, saved.stream)
        try:
            goal = _learn(cluster, topic, settings.group, start, goal)
        except OffsetGoneError as error:
            raise _gone(topic) from error
        folder.save(start.model, msgspec.to_builtins(goal))
    return start.model, goal


def _learn(cluster: Cluster, topic: Topic, group: str, start: Start, goal: Stream) -> Stream:
    progress, learned, bad, first_bad = Progress("Replaying labels"), 0, 0, ""
    last, to = dict(start.last), parse_offsets(goal.position)
    ends = [*(parse_offsets(leg.previous_end) for leg in goal.legs[1:]), to]
    for number, leg in list(enumerate(goal.legs))[start.leg :]:
        offsets = start.offsets if number == start.leg else parse_offsets(leg.start)
        offsets = dict.fromkeys(topic.partitions, 0) | offsets
        if leg.topic_id != topic.id or any(at > to.get(p, 0) for p, at in ends[number].items()):
            raise _gone(topic)
        decoder = BatchDecoder(_fields_of(leg.fields), labeled=True)
        for batch in read_range(cluster, topic, group, offsets, ends[number]):
            last |= last_records(batch)
            batch = goal.without_skipped(batch, topic.id)
            rows, examples, rejected = decoder.decode(batch, range(len(batch)))
            refused = [(rows[at], why) for at, why in teach(start.model, examples).rejected]
            for row, reason in [] if bad else sorted(rejected + refused)[:1]:
                first_bad = f"{batch.origins([row])[0]}: {reason}"
            learned += len(examples) - len(refused)
            bad += len(rejected) + len(refused)
            progress.add(len(batch))
    if bad:
        log.warning("Passed over %s bad records. The first is %.300s", f"{bad:,}", first_bad)
    if len(topic.partitions) > 1:
        log.warning("%s has several partitions, so scores differ from run to run", topic.name)
    log.info("Replayed %s labels, up to %s.", f"{learned:,}", goal.name)
    return msgspec.structs.replace(goal, last=last)


def _fields_of(saved: object) -> Fields:
    try:
        fields = msgspec.convert(saved, Fields)
    except msgspec.ValidationError as error:
        raise ModelFileError("the field options in --base are unreadable; leave it out") from error
    return dataclasses.replace(fields, text=tuple(fields.text))


def _gone(topic: Topic) -> BrokerError:
    return BrokerError(
        f"{topic.name} no longer holds the labels that this replay needs; pass a later "
        "checkpoint as --base, or leave --base out and accept the loss with --labeled-from"
    )
