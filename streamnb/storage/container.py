"""The model file: a JSON header and raw arrays under one checksum. Reading it runs no code.

    "STREAMNB" | version, u32 | header size, u32 | header | sections | SHA-256 of all before it

Numbers are little-endian. Every version keeps the first two parts and the last, so that a
damaged file is never mistaken for a newer one.
"""

import hashlib
import os
import struct
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamnb.errors import DamagedFileError, ModelFileError

VERSION = 1
PARTIAL_SUFFIX = ".partial"

_MAGIC = b"STREAMNB"
_OPENING = struct.Struct("<8sII")
_CHECKSUM_BYTES = 32
_MAX_HEADER_BYTES = 64 << 20
_BLOCK_BYTES = 1 << 20

Arrays = Mapping[str, NDArray[Any]]


class _Header(msgspec.Struct):
    content: dict[str, Any]
    sections: dict[str, int]


class Section(NamedTuple):
    """An array in an open file, so that a large one can be read straight into place."""

    file: BinaryIO
    offset: int
    nbytes: int

    def read_into(self, array: NDArray[Any]) -> None:
        if array.nbytes != self.nbytes:
            raise DamagedFileError("one of its arrays has the wrong size")
        self.file.seek(self.offset)
        self.file.readinto(array.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise DamagedFileError("it holds numbers that are not finite")


class Contents(NamedTuple):
    header: dict[str, Any]
    sections: dict[str, Section]
    digest: str


def write(put: Callable[[Any], object], header: dict[str, Any], arrays: Arrays) -> str:
    """Pass the file to `put` piece by piece. Returns its checksum."""
    text = msgspec.json.encode(_Header(header, {name: a.nbytes for name, a in arrays.items()}))
    checksum = hashlib.sha256()
    pieces: list[Any] = [array.reshape(-1).view(np.uint8).data for array in arrays.values()]
    for piece in (_OPENING.pack(_MAGIC, VERSION, len(text)), text, *pieces):
        checksum.update(piece)
        put(piece)
    put(checksum.digest())
    return checksum.hexdigest()


def write_atomically(path: Path, fill: Callable[[Callable[[Any], object]], object]) -> None:
    """Replace `path` whole or not at all, with a file that only its owner can read."""
    partial = None
    try:
        handle, partial = tempfile.mkstemp(PARTIAL_SUFFIX, f".{path.name}.", path.parent)
        with os.fdopen(handle, "wb") as file:
            fill(file.write)
            file.flush()
            os.fsync(file.fileno())
        Path(partial).replace(path)
        _sync_folder(path.parent)
    except OSError as error:
        raise ModelFileError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if partial:
            Path(partial).unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Elsewhere a folder cannot be opened.
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)


def read(file: BinaryIO) -> Contents:
    """Verify an open file and describe its parts."""
    end = file.seek(0, os.SEEK_END) - _CHECKSUM_BYTES
    file.seek(0)
    if end < _OPENING.size:
        raise DamagedFileError("it is cut short, or is not a streamnb model")
    magic, version, header_bytes = _OPENING.unpack(file.read(_OPENING.size))
    if magic != _MAGIC:
        raise DamagedFileError("it does not start like a streamnb model")
    digest = _verify(file, end)
    if version != VERSION:
        raise ModelFileError(
            f"it has format version {version} and this streamnb reads {VERSION}; upgrade streamnb"
        )
    file.seek(_OPENING.size)
    try:
        text = file.read(min(header_bytes, _MAX_HEADER_BYTES, end))
        header = msgspec.json.decode(text, type=_Header)
    except (msgspec.MsgspecError, RecursionError, UnicodeError) as error:
        raise DamagedFileError("its header is malformed") from error
    sections, offset = {}, file.tell()
    for name, nbytes in header.sections.items():
        sections[name] = Section(file, offset, nbytes)
        offset += abs(nbytes)
    if offset != end:
        raise DamagedFileError("its header does not match its size")
    return Contents(header.content, sections, digest)


def _verify(file: BinaryIO, end: int) -> str:
    checksum = hashlib.sha256()
    file.seek(0)
    for start in range(0, end, _BLOCK_BYTES):
        checksum.update(file.read(min(_BLOCK_BYTES, end - start)))
    if file.read() != checksum.digest():
        raise DamagedFileError("it does not match its checksum")
    return checksum.hexdigest()
