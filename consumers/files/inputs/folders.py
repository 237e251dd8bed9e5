"""Which files of a folder hold data, and which class their folder names."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePath, PurePosixPath
from typing import Any, NamedTuple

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


def member_of(archive: Input, path: str, stream: Any) -> Input | None:
    """A file in an archive, which is read as a folder. None if it holds no data."""
    folder, name = PurePosixPath(path).parent, printable_name(f"{archive.name}/{path}")
    if {"__MACOSX", ".git"} & set(folder.parts):
        return None
    if any(map(_is_hidden, folder.parts)) and not _mail_in(folder):
        log.info("%s is left out.", name)
        return None
    label = _class_of(folder) or archive.label
    member = Input(name, stream, label, bool(label), has_siblings=True, format=_mail_in(folder))
    return member if _is_data(name) else None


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
