"""What every reader of a format is given, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..records import Fields, Record

Order = Literal["given", "mixed", "shuffled"]  # "mixed" shuffles only what is sorted by class.

FORMATS = ("jsonl", "json", "csv", "tsv", "text", "mail", "mbox", "xlsx", "parquet")


@dataclass(frozen=True)
class Reading:
    """How to read a file. What is None is found from the file itself."""

    fields: Fields = field(default_factory=Fields)
    labeled: bool | None = True  # None keeps a label where there is one.
    kind: type[Record] | None = None  # Another shape for all but a table's rows.
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    decimal: str | None = None
    sheet: str | None = None
    live: bool = False  # Pass on what a pipe holds, without waiting for a full batch.
    default_label: str | None = None  # From the folder, for records that have no label field.
    # The feature names of the model and of earlier files, which later columns take on.
    known_features: set[str] = field(default_factory=set)

    @property
    def needs_label_field(self) -> bool:
        return bool(self.labeled and not (self.fields.fixed_label or self.default_label))

    @property
    def given_names(self) -> list[str]:
        """The columns that the options name."""
        fields = self.fields
        named = [*fields.text, fields.label, fields.id, *fields.features.values()]
        return list(filter(None, named))


class FileBatch(NamedTuple):
    names: Sequence[str]  # The file of each record.
    lines: Sequence[int]
    records: list[Any]
    columns: Sequence[str] = ()  # With `cells`, the rows as they were, if they are from a table.
    cells: Sequence[Sequence[str]] = ()

    def origins(self) -> list[str]:
        return [f"{name}:{line}" for name, line in zip(self.names, self.lines, strict=True)]


class BadRow(NamedTuple):
    name: str
    line: int
    reason: str


Found = FileBatch | BadRow


def joined(batches: Sequence[FileBatch]) -> FileBatch:
    """One batch, without the cells."""
    names: list[str] = []
    lines: list[int] = []
    records: list[Any] = []
    for batch in batches:
        names += batch.names
        lines += batch.lines
        records += batch.records
    return FileBatch(names, lines, records)
