"""Keeps batches on disk until it is known what to do with them."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from typing import IO, Any

from .reading import FileBatch


def stored(file: IO[bytes]) -> Iterator[Any]:
    """What this process pickled into a temporary file that has no name."""
    end = file.tell()
    file.seek(0)
    while file.tell() < end:
        yield pickle.load(file)


def held_while(in_doubt: Callable[[], bool], batches: Iterator[FileBatch]) -> Iterator[FileBatch]:
    """The same batches, but none until the doubt is over or they have all been read."""
    for batch in batches:
        if not in_doubt():
            yield batch
            continue
        with tempfile.TemporaryFile() as file:
            pickle.dump(batch, file)
            for later in batches:
                pickle.dump(later, file)
                if not in_doubt():
                    break
            yield from stored(file)
