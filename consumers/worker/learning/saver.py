"""Writes checkpoints on a thread, so that predictions go on meanwhile."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor, wait

import msgspec

from streamnb.errors import ModelFileError
from streamnb.models.base import Model
from streamnb.storage.folder import StateFolder

from .lineage import Stream

log = logging.getLogger(__name__)


class Saver:
    """The live arrays are written without a copy, so nothing may be learned until `is_idle`."""

    def __init__(self, folder: StateFolder, model: Model, saved: Stream) -> None:
        self.saved = saved
        self._folder = folder
        self._model = model
        self._thread = ThreadPoolExecutor(1, "checkpoint")
        self._writing: Future[None] | None = None

    def is_idle(self, timeout: float | None = 0) -> bool:
        if self._writing and wait([self._writing], timeout).done:
            finished, self._writing = self._writing, None
            try:
                finished.result()
            except (ModelFileError, OSError) as error:
                log.error("%s; going on, as the topic holds all since %s", error, self.saved.name)
        return self._writing is None

    def start(self, stream: Stream) -> None:
        """A failure is logged."""
        if self.is_idle() and stream != self.saved:
            self._writing = self._thread.submit(self._write, stream)

    def save(self, stream: Stream) -> None:
        """Waits, and raises a failure."""
        self.is_idle(None)
        if stream != self.saved:
            self._write(stream)

    def close(self) -> None:
        self.is_idle(None)
        self._thread.shutdown()

    def _write(self, stream: Stream) -> None:
        self._folder.save(self._model, msgspec.to_builtins(stream))
        self.saved = stream
