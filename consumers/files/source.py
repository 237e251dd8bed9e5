"""The records of files, in batches, with an account of every row that was refused."""

import contextlib
import gzip
import logging
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from streamnb.errors import InputError

from ..progress import Progress
from ..records import Decoder, Rejection

_BATCH_BYTES = 1 << 20

log = logging.getLogger("streamnb")


class FileBatch(NamedTuple):
    name: str
    lines: Sequence[int]
    records: list[Any]

    def origins(self) -> list[str]:
        return [f"{self.name}:{line}" for line in self.lines]


class FileSource:
    """Iterate over it for batches, and call `finish` to fail if any row was refused."""

    def __init__(self, paths: Sequence[str], decoder: Decoder, doing: str) -> None:
        self.refused = 0
        self._paths = paths
        self._decoder = decoder
        self._progress = Progress(doing)

    @property
    def accepted(self) -> int:
        return self._progress.count - self.refused

    def __iter__(self) -> Iterator[FileBatch]:
        for path in self._paths:
            try:
                with _open(path) as file:
                    yield from self._batches(path, file)
            except (OSError, EOFError, zlib.error) as error:
                raise InputError(f"cannot read {path}: {error}") from error

    def _batches(self, name: str, file: IO[bytes]) -> Iterator[FileBatch]:
        first = 1
        while lines := file.readlines(_BATCH_BYTES):
            numbers = [n for n, line in enumerate(lines, first) if not line.isspace()]
            rows, records, rejected = self._decoder.decode([lines[n - first] for n in numbers])
            self.refuse(FileBatch(name, numbers, []), rejected)
            self._progress.add(len(records) + len(rejected))
            yield FileBatch(name, [numbers[row] for row in rows], records)
            first += len(lines)

    def refuse(self, batch: FileBatch, rejected: Iterable[Rejection]) -> None:
        for place, reason in rejected:
            self.refused += 1
            log.warning("%s:%d: %s", batch.name, batch.lines[place], reason)

    def finish(self) -> None:
        if self.refused:
            raise InputError(
                f"{self.refused:,} bad records were left out, for the reasons above; "
                f"the other {self.accepted:,} were used"
            )


def _open(path: str) -> Any:
    if path == "-":
        return contextlib.nullcontext(sys.stdin.buffer)
    return gzip.open(path) if path.endswith(".gz") else Path(path).open("rb")
