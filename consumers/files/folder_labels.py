"""Watches the labels that folders give, as the wrong level of them gives the wrong classes."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from streamnb.errors import SettingsError

from .inputs.folders import Input
from .reading import FileBatch, Found, Reading

_LISTED_LABELS = 20
_MANY_FILES = 10  # So many numbered files are messages, and not classes.

log = logging.getLogger("streamnb")


class FolderLabels:
    def __init__(self, reading: Reading, paths: Sequence[str]) -> None:
        self._paths = paths
        self._wanted = reading.labeled is not False and not reading.fields.fixed_label
        self._counts: Counter[str] = Counter()
        self._files = 0
        self._numbered = self._own_labels = self._mail = False

    def counted(self, source: Input, results: Iterator[Found]) -> Iterator[Found]:
        if not (self._wanted and source.label):
            yield from results
            return
        name = PurePath(source.plain_name)
        self._files += 1
        self._numbered |= any(map(str.isdecimal, name.stem))
        self._mail |= source.format == "mail" or name.suffix.lower() == ".eml"
        for found in results:
            if isinstance(found, FileBatch):
                count = [record.label for record in found.records].count(source.label)
                self._counts[source.label] += count
                self._own_labels |= count < len(found.records)
            yield found

    def are_in_doubt(self) -> bool:
        """A lone folder of spam.txt and ham.txt may as well be one class of two messages."""
        are_messages = self._mail or (self._numbered and self._files >= _MANY_FILES)
        is_lone = len(self._paths) == len(self._counts) == 1
        return is_lone and not (are_messages or self._own_labels)

    def refuse_one_class(self) -> None:
        if self.are_in_doubt() and self._files > 1:
            (path,), (label,) = self._paths, self._counts
            raise SettingsError(
                f"all the files in {path} would be of one class, {label!r}; "
                "give --label if they are, or name the files themselves if each is a class"
            )

    def log(self) -> None:
        if counts := (+self._counts).most_common():
            listed = ", ".join(f"{label!r} ({count:,})" for label, count in counts[:_LISTED_LABELS])
            more = ", ..." * (len(counts) > _LISTED_LABELS)
            log.info("Labels from the names of folders, with their records: %s%s.", listed, more)
