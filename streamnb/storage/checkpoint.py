"""A checkpoint: one model file that holds a model and its place in a stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import streamnb
from streamnb.errors import DamagedFileError, ModelFileError
from streamnb.storage import container

if TYPE_CHECKING:
    from streamnb.models.base import Model
    from streamnb.models.stored import StoredModel

Stream = dict[str, Any]


class Checkpoint(NamedTuple):
    model: "Model"
    stream: Stream | None  # A worker's offsets. None for a model that never read a topic.
    digest: str

    @property
    def name(self) -> str:
        """The `model` value of its predictions."""
        if self.stream is None:
            return self.digest[:8]
        return f"{self.stream.get('lineage')}@{self.stream.get('position')}"


def write_file(path: Path, model: "StoredModel", stream: Stream | None) -> None:
    container.write_atomically(path, lambda put: model.write(put, stream))


def read_file(path: Path, **code: Any) -> Checkpoint:
    try:
        with path.open("rb") as file:
            return read_open(file, **code)
    except ModelFileError as error:
        raise type(error)(f"cannot open {path}: {error}") from error


def read_open(file: BinaryIO, **code: Any) -> Checkpoint:
    """`code` holds the settings that a file cannot, because they are functions."""
    header, sections, digest = container.read(file)
    try:
        settings = dict(header["settings"])
        name = settings.pop("model")
        if name not in streamnb.MODELS:
            raise ModelFileError(f"it holds an unknown model, {name!r:.40}; upgrade streamnb")
        model = getattr(streamnb, name).from_settings(settings, **code)
        model.restore(header["state"], sections)
        return Checkpoint(model, header["stream"] and dict(header["stream"]), digest)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise DamagedFileError(f"its header is malformed ({error!s:.200})") from error
