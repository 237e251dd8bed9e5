"""The records of files, in batches, with an account of every row that was refused."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from streamnb.errors import InputError

from ..progress import Progress
from ..records import Rejection
from .folder_labels import FolderLabels
from .formats import choice
from .inputs.folders import Input, files_under
from .inputs.packing import damage, opened
from .reading import BadRow, FileBatch, Found, Order, Reading, joined
from .spool import held_while

_MAX_REPORTED = 100
_SMALL_FILES = 64  # So many files of one message make a batch.

log = logging.getLogger("streamnb")


class FileSource:
    """Iterate over it for batches, and call `finish` to fail if anything was left out."""

    def __init__(
        self, paths: Sequence[str], reading: Reading, doing: str, order: Order = "given"
    ) -> None:
        self.refused = 0
        self.was_sorted = False  # Known before the first batch that it caused to be shuffled.
        self._paths, self._reading, self._order = paths, reading, order
        self._labels = FolderLabels(reading, paths)
        self._progress = Progress(doing)
        self._unusable = 0  # Of the refused, those that were given out as records.
        self._failures = 0
        self._last_failure = ""

    @property
    def accepted(self) -> int:
        return self._progress.count - self._unusable

    def match_columns(self, feature_names: Iterable[str]) -> None:
        """Read columns as these features of a model, whatever their letter case."""
        self._reading.known_features.update(feature_names)

    def __iter__(self) -> Iterator[FileBatch]:
        batches = self._batches()
        if self._order == "given":  # What is sent to a topic cannot be taken back.
            batches = held_while(self._labels.are_in_doubt, batches)
        elif self._order == "shuffled":
            from .order import shuffled

            batches = shuffled(batches)
        elif self._order == "mixed" and not self._reading.fields.fixed_label:
            from .order import unsorted

            batches = unsorted(batches, self._note_sorted)
        try:
            for batch in batches:
                self._progress.add(len(batch.records))
                yield batch
        except Exception:
            if self._last_failure:  # `finish` will not come to tell of it.
                log.warning("%s", self._last_failure)
            raise

    def _note_sorted(self) -> None:
        self.was_sorted = True
        log.info("The records are sorted by class, so they are taken in a shuffled order.")

    def _batches(self) -> Iterator[FileBatch]:
        """Reports the bad rows, and joins a folder's files of one message."""
        small: list[FileBatch] = []
        for found in self._found():
            if isinstance(found, BadRow):
                self._report(found)
            elif found.records:
                in_folder = found.names[0] not in self._paths
                waits = in_folder and found.lines == [1] and not found.cells
                small += [found] * waits
                if small and (not waits or len(small) == _SMALL_FILES):
                    yield joined(small)
                    small = []
                if not waits:
                    yield found
        if small:
            yield joined(small)

    def _found(self) -> Iterator[Found]:
        several = len(self._paths) > 1
        for path in self._paths:
            for file in files_under(path, several, lambda e: self._fail(e.filename, e)):
                try:
                    yield from self._found_in(file)
                except damage() as error:
                    self._fail(file.name, error)
        self._labels.refuse_one_class()
        self._labels.log()

    def _found_in(self, file: Input) -> Iterator[Found]:
        for source in opened(file):
            try:
                yield from self._labels.counted(source, choice.read(source, self._reading))
            except InputError as error:  # The next file of an archive may be sound.
                self._fail(source.name, error)

    def _fail(self, name: str, error: Exception) -> None:
        """The rest of this file is lost, but not what came before it, nor the other files."""
        if self._last_failure and self._failures <= _MAX_REPORTED:
            log.warning("%s", self._last_failure)
        self._failures += 1
        self._last_failure = f"cannot read {name}: {getattr(error, 'strerror', None) or error}"

    def _report(self, row: BadRow) -> None:
        self.refused += 1
        if self.refused <= _MAX_REPORTED:
            log.warning("%s:%d: %s", *row)
        elif self.refused == _MAX_REPORTED + 1:
            log.warning("Further bad records are only counted.")

    def refuse(self, batch: FileBatch, rejected: Iterable[Rejection]) -> None:
        for place, reason in rejected:
            self._unusable += 1
            self._report(BadRow(batch.names[place], batch.lines[place], reason))

    def finish(self) -> None:
        problems = [self._last_failure] * bool(self._failures)
        if self._failures > 1:
            problems.append(f"{self._failures:,} files could not be read to their end")
        if self.refused:
            problems.append(f"{self.refused:,} bad records were left out, for the reasons above")
        if problems:
            others = "the other {:,}" if self.refused else "{:,} records"
            raise InputError("; ".join([*problems, f"{others.format(self.accepted)} were used"]))
