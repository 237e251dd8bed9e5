"""The files behind a path: itself, or those of a folder or an archive, decompressed."""

import contextlib
import importlib
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple

from streamnb.errors import InputError

ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh\d(1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd": ZSTD,
}
_MAX_LAYERS = 4
_NOT_DATA = re.compile(
    r"\..*|(readme|licen[cs]e)(\.\w+)?|thumbs\.db|desktop\.ini|icon\r"
    r"|~\$.*|.*~"  # The locks and backups of editors.
    r"|dovecot[.-].*|maildirfolder|table_of_contents|.*\.msf",  # The indexes of mail programs.
    re.IGNORECASE,
)
_NOT_DATA_FOLDER = re.compile(r"\.[^.].*|__MACOSX")
_MAILDIR = ("cur", "new")

log = logging.getLogger("streamnb")


class Input(NamedTuple):
    name: str
    stream: Any = None
    label: str | None = None  # The name of its class folder.
    in_folder: bool = False  # Where a text file is one message.
    has_siblings: bool = False  # Whether other paths were given beside it.
    is_pipe: bool = False
    format: str | None = None

    @property
    def plain_name(self) -> str:
        return re.sub(r"\.(gz|bz2|xz|zst)$", "", self.name, flags=re.IGNORECASE)


def files_under(
    path: str, has_siblings: bool, unreadable: Callable[[OSError], None]
) -> Iterator[Input]:
    """Not yet opened, and in the order of their names."""
    if path == "-" or not Path(path).is_dir():
        is_pipe = path == "-" or not Path(path).is_file()
        yield Input(path, has_siblings=has_siblings and not is_pipe, is_pipe=is_pipe)
        return
    visited = set()
    for folder, folders, files in os.walk(path, onerror=unreadable, followlinks=True):
        is_maildir = set(_MAILDIR) <= set(folders)
        # Only a Maildir keeps its classes in hidden folders.
        kept = [f for f in folders if (f != "tmp" if is_maildir else not _is_hidden(f))]
        visited.add(Path(folder).resolve())
        folders[:] = sorted(f for f in kept if Path(folder, f).resolve() not in visited)
        label = None if kept and folder == path else _class_of(Path(folder).absolute())
        for name in (str(Path(folder, file)) for file in ([] if is_maildir else sorted(files))):
            if _is_data(name):
                yield Input(name, label=label, in_folder=True, format=_mail_in(Path(folder)))


def _is_hidden(folder: str) -> bool:
    return bool(_NOT_DATA_FOLDER.fullmatch(folder))


def _class_of(folder: PurePath) -> str | None:
    folder = PurePath(os.path.normpath(folder))
    return printable_name((folder.parent if _mail_in(folder) else folder).name.lstrip(".")) or None


def _mail_in(folder: PurePath) -> str | None:
    is_maildir = folder.name in _MAILDIR
    if is_maildir and isinstance(folder, Path):
        is_maildir = all((folder.parent / name).is_dir() for name in _MAILDIR)
    return "mail" if is_maildir else None


def printable_name(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()


def _is_data(name: str) -> bool:
    if skipped := _NOT_DATA.fullmatch(PurePath(name).name):
        log.log(logging.DEBUG if skipped[0][0] == "." else logging.INFO, "%s is left out.", name)
    return not skipped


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
    folder, name = PurePosixPath(path).parent, printable_name(f"{archive.name}/{path}")
    if {"__MACOSX", ".git"} & set(folder.parts):
        return
    # Only a Maildir keeps its classes in hidden folders.
    if any(map(_is_hidden, folder.parts)) and not _mail_in(folder):
        log.info("%s is left out.", name)
    elif _is_data(name):
        label = _class_of(folder) or archive.label
        member = Input(name, stream, label, bool(label), True, format=_mail_in(folder))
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
