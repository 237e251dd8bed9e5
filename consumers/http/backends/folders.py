"""A state folder served without Kafka: as its one writer, or as a reader of another's."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from streamnb.errors import ModelFileError, ModelFullError
from streamnb.storage.folder import JOURNAL_SUFFIX, StateFolder, checkpoint_paths, read_checkpoint

from ...pipeline.live import Live
from ...pipeline.teaching import Lesson, teach
from ...records import Example, Rejection
from ...worker.counts import Counts
from ...worker.learning.quality import QualityWatch
from ...worker.learning.start import OpenModel
from ...worker.timer import Timer
from ..service import Service
from .journal import Journal

log = logging.getLogger(__name__)


class FolderReader:
    """Follows the newest checkpoint, and takes no lock."""

    def __init__(self, state: Path, live: Live) -> None:
        self._state, self._live = state, live
        self._paths = checkpoint_paths(state)
        saved = read_checkpoint(state)
        self.belongs_to_worker = saved.stream is not None
        live.open(saved.model, saved.name)

    def keep_house(self) -> None:
        if (paths := checkpoint_paths(self._state))[:1] != self._paths[:1]:
            self._paths = paths
            try:
                saved = read_checkpoint(self._state)
            except ModelFileError as error:
                log.warning("Still serving %s: %s", self._live.version, error)
            else:
                self._live.open(saved.model, saved.name)


class FolderWriter:
    """Labels go to a journal beside the newest checkpoint, which the next checkpoint replaces."""

    def __init__(
        self, folder: StateFolder, open_model: OpenModel, every: float, live: Live, counts: Counts
    ) -> None:
        self._folder, self._live, self._counts = folder, live, counts
        self._quality = QualityWatch(counts)
        self._timer = Timer(every)
        self._writing = threading.Lock()
        self._open_model = open_model
        self._load()
        if self._unsaved:
            log.info("Recovered %s labels from %s.", f"{self._unsaved:,}", self._journal.path)

    def store(self, examples: Sequence[Example]) -> list[Rejection]:
        with self._writing:
            size = self._journal.size
            self._journal.append(examples)
            with self._live.lock:
                try:
                    lesson = self._learn(examples)
                except ModelFullError:  # They may be half learned.
                    self._journal.cut(size)
                    self._load()
                    raise
            self._counts.labels += len(examples) - len(lesson.rejected)
            self._quality.note(lesson)
            return lesson.rejected

    def keep_house(self) -> None:
        if self._timer.due:
            try:
                self.checkpoint()
            except (ModelFileError, OSError) as error:
                log.error("%s; going on, as every label is in a journal or a checkpoint", error)
            self._timer.restart()

    def checkpoint(self) -> None:
        """Labels wait meanwhile, and predictions go on."""
        with self._writing:
            if not self._journal.path.exists():
                return
            try:
                self._folder.save(self._model)
            finally:
                # A save can fail after its file is in place, and a start reads only the journal
                # of the newest file. The old journal stays, in case that file is not durable.
                if self._newest_journal() != self._journal.path:
                    self._begin()
            for older in self._folder.path.glob(f"checkpoint-*{JOURNAL_SUFFIX}"):
                if older < self._journal.path:
                    older.unlink()

    def _load(self) -> None:
        saved = self._folder.newest(with_journal=True)
        self._model = self._open_model(saved.model if saved else None)
        if not saved:
            self._folder.save(self._model)
        self._begin()
        for examples in self._journal.replay():
            self._learn(examples)

    def _newest_journal(self) -> Path:
        return checkpoint_paths(self._folder.path)[0].with_suffix(JOURNAL_SUFFIX)

    def _begin(self) -> None:
        self._journal = Journal(self._newest_journal())
        self._name, self._unsaved = self._model.digest()[:8], 0
        self._live.open(self._model, self._name)

    def _learn(self, examples: Sequence[Example]) -> Lesson:
        lesson = teach(self._model, examples, watch=True)
        self._unsaved += len(examples)
        self._live.version = f"{self._name}+{self._unsaved}"
        return lesson


@contextmanager
def open_folder(
    state: Path, open_model: OpenModel, checkpoint_every: float, read_only: bool
) -> Iterator[tuple[Service, FolderReader | FolderWriter]]:
    """The service, and its keeper, whose `keep_house` is to be called often."""
    service = Service(live := Live(), Counts(), state, lambda: True, None)
    read_only = read_only or state.is_file()
    if read_only or checkpoint_paths(state):
        reader = FolderReader(state, live)
        open_model(live.model)
        if read_only or reader.belongs_to_worker:
            log.info("Serving %s read-only.", state)
            yield service, reader
            return
        live.model = None  # It is read again under the lock, and two may not fit.
    with StateFolder(state) as folder:
        writer = FolderWriter(folder, open_model, checkpoint_every, live, service.counts)
        service.store = writer.store
        try:
            yield service, writer
        finally:
            writer.checkpoint()
