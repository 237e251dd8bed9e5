"""The model that a worker starts from, and its place in the labeled topic."""

import logging
from collections.abc import Callable

import msgspec

from streamnb.models.base import Model
from streamnb.storage.checkpoint import write_file
from streamnb.storage.folder import StateFolder, read_checkpoint

from ...kafka.interface import Cluster, Topic
from ..settings import WorkerSettings
from .lineage import Stream, begin, plain_fields, resume

log = logging.getLogger(__name__)

BASE_FILE = "base.snb"

OpenModel = Callable[[Model | None], Model]
"""Given the saved model, or None, returns the one to use."""


def restore(
    cluster: Cluster,
    topic: Topic,
    folder: StateFolder,
    settings: WorkerSettings,
    open_model: OpenModel,
) -> tuple[Model, Stream]:
    """The newest checkpoint, else --base, else a new model. The result is in the folder."""
    own = folder.newest()
    if own and settings.base:
        log.info("%s already holds a model, so --base is not read", folder.path)
    saved = own or (read_checkpoint(settings.base) if settings.base else None)
    model = open_model(saved.model if saved else None)
    earlier = Stream.from_checkpoint(saved.stream) if saved and saved.stream else None

    fields = plain_fields(settings.labeled_fields)
    if earlier and (own or earlier.topic == topic.name):
        stream = resume(cluster, topic, earlier, fields, settings.labeled_from, settings.group_id)
    else:
        stream = begin(cluster, topic, model.digest(), fields, settings.labeled_from)

    if saved and not (own and earlier):
        # No topic can rebuild this model, and old checkpoints are deleted.
        write_file(folder.path / BASE_FILE, model, saved.stream)
    if not own or stream != earlier:
        # At once, or a crash would resolve --labeled-from a second time.
        folder.save(model, msgspec.to_builtins(stream))
    return model, stream
