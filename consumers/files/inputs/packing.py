"""Opens a file, through any layers of compression and archives."""

import contextlib
import importlib
import logging
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from streamnb.errors import InputError

from .folders import Input, member_of, printable_name

ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd": ZSTD,
}
_MAX_LAYERS = 4

log = logging.getLogger("streamnb")


def opened(source: Input) -> Iterator[Input]:
    """The file, or each file in it. Each can be read until the next is asked for."""
    with contextlib.ExitStack() as stack:
        path = Path(source.name)
        if source.in_folder and not path.is_file():
            raise InputError("it is not a regular file")
        stream = sys.stdin.buffer if source.name == "-" else stack.enter_context(path.open("rb"))
        yield from _unpacked(source._replace(name=printable_name(source.name), stream=stream), 0)


def _unpacked(source: Input, layers: int) -> Iterator[Input]:
    if layers > _MAX_LAYERS:
        raise InputError(f"it is packed more than {_MAX_LAYERS} times over")
    head = source.stream.peek(512)
    if module := next((m for magic, m in _COMPRESSIONS.items() if re.match(magic, head)), None):
        with importlib.import_module(module).open(source.stream) as stream:
            yield from _unpacked(source._replace(stream=stream), layers + 1)
    elif head[257:263] in (b"ustar\0", b"ustar "):
        yield from _tar_files(source, layers)
    elif head.startswith(b"PK\3\4"):
        yield from _zip_files(source, layers)
    elif head.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("it is an old or encrypted Office file; save it as xlsx or CSV")
    elif head.startswith(b"%PDF-"):
        raise InputError("it is a PDF file; save its text as a text file")
    else:
        yield source._replace(format="parquet") if head.startswith(b"PAR1\x15") else source


def _member(archive: Input, path: str, stream: Any, layers: int) -> Iterator[Input]:
    if member := member_of(archive, path, stream):
        yield from _unpacked(member, layers + 1)


def _tar_files(source: Input, layers: int) -> Iterator[Input]:
    import tarfile

    class Header(tarfile.TarInfo):
        @classmethod
        def fromtarfile(cls, archive: Any) -> Any:
            """Left to itself, tarfile takes a damaged header for the end of the archive."""
            try:
                return super().fromtarfile(archive)
            except tarfile.HeaderError as error:
                if isinstance(error, tarfile.EOFHeaderError):  # type: ignore[attr-defined]
                    raise
                raise InputError(f"the archive is damaged or cut short: {error}") from None

    with tarfile.open(fileobj=source.stream, mode="r|", tarinfo=Header) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # Or it grows with each file.
            if member.isfile():
                yield from _member(source, member.name, archive.extractfile(member), layers)
            elif not member.isdir():
                log.warning(
                    "%s/%s is left out: it is not a regular file.", source.name, member.name
                )
    while source.stream.read(1 << 20):  # The checksum of a compressed file is at its end.
        pass


def _zip_files(source: Input, layers: int) -> Iterator[Input]:
    import zipfile

    with seekable(source.stream) as file, zipfile.ZipFile(file) as archive:
        if "xl/workbook.xml" in archive.namelist():
            file.seek(0)
            yield source._replace(stream=file, format="xlsx")
            return
        if {"[Content_Types].xml", "META-INF/manifest.xml"} & set(archive.namelist()):
            raise InputError("it is an office document other than xlsx; save it as xlsx or CSV")
        for member in archive.infolist():
            if not member.filename.endswith("/"):
                with archive.open(member) as stream:
                    yield from _member(source, member.filename, stream, layers)


@contextlib.contextmanager
def seekable(stream: Any) -> Iterator[IO[bytes]]:
    """The stream if it is a file on disk, or else a copy that is."""
    if type(getattr(stream, "raw", None)).__name__ == "FileIO" and stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def damage() -> tuple[type[Exception], ...]:
    """What reading a damaged file raises. RuntimeError is a zip that needs a password."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    packing = (zlib.error, lzma.LZMAError, importlib.import_module(ZSTD).ZstdError)
    archives = (tarfile.TarError, zipfile.BadZipFile, RuntimeError)
    return (OSError, EOFError, InputError, UnicodeError, *packing, *archives)
