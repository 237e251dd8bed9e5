"""Keeps batches on disk until it is known what to do with them."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Generic, TypeVar

from .reading import FileBatch

T = TypeVar("T")


class Spool(Generic[T]):
    """Add items, and then read them once. The file has no name, so only our pickles are in it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def add(self, item: T) -> None:
        pickle.dump(item, self._file)

    def __iter__(self) -> Iterator[T]:
        with self._file as file:
            end = file.tell()
            file.seek(0)
            while file.tell() < end:
                yield pickle.load(file)

    def close(self) -> None:
        self._file.close()


def held_while(in_doubt: Callable[[], bool], batches: Iterator[FileBatch]) -> Iterator[FileBatch]:
    """The same batches, but none until the doubt is over or they have all been read."""
    for batch in batches:
        if not in_doubt():
            yield batch
            continue
        with closing(Spool[FileBatch]()) as spool:
            spool.add(batch)
            for later in batches:
                spool.add(later)
                if not in_doubt():
                    break
            yield from spool
