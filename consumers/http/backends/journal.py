"""The labels that a folder's newest checkpoint does not hold yet, one request a line."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from streamnb.errors import ModelFileError
from streamnb.storage.container import write_atomically

from ...records import Example

_decode = msgspec.json.Decoder(list[Example]).decode


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0  # Of its whole lines. What follows was cut short, and never acknowledged.

    def replay(self) -> Iterator[list[Example]]:
        if not self.path.exists():
            return
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return
                try:
                    yield _decode(line)
                except msgspec.DecodeError as error:
                    raise ModelFileError(
                        f"line {number} of {self.path} is damaged; mend or delete that line"
                    ) from error
                self.size += len(line)

    def cut(self, size: int) -> None:
        os.truncate(self.path, size)
        self.size = size

    def append(self, examples: Sequence[Example]) -> None:
        line = msgspec.json.encode(examples) + b"\n"
        if not self.size:
            write_atomically(self.path, lambda put: put(line))
        else:
            try:
                with self.path.open("r+b") as file:
                    file.truncate(self.size)
                    file.seek(self.size)
                    file.write(line)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                raise ModelFileError(f"cannot write {self.path}: {error.strerror}") from error
        self.size += len(line)
