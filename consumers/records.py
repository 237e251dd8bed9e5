"""The records that streamnb reads, and where a user's own schema keeps their parts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import msgspec

from streamnb.spelling import folded

MAX_RECORD_BYTES = 16 << 20
KEY_PATH = "@key"
TOO_LARGE = f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MiB"

Scalar = str | int | float | bool | None
Rejection = tuple[int, str]  # A place in the batch, and the reason.


class Record(msgspec.Struct, gc=False, omit_defaults=True):
    """A message to predict."""

    id: Scalar = None
    text: str | None = None
    features: dict[str, Scalar] | None = None

    def __post_init__(self) -> None:
        if self.text is None and self.features is None:
            raise ValueError("text is missing, and so are features")


class Example(Record, gc=False, omit_defaults=True):
    """A message with its label, which decoding turns into a string."""

    label: Scalar = None
    weight: Annotated[float, msgspec.Meta(ge=0, le=1e12)] | None = None
    source: Any = None
    retract: bool | None = None

    def __post_init__(self) -> None:
        if self.text is None:
            Record.__post_init__(self)
        if type(self.label) is not str:
            if self.label is None and not self.retract:
                raise ValueError("label is missing")
            self.label = self.label if self.label is None else as_string(self.label)
        if self.retract and self.id is None:
            raise ValueError("a retraction needs the id that the label had")


class MaybeLabeled(Example, gc=False, omit_defaults=True):
    """A record on its way to either topic."""

    def __post_init__(self) -> None:
        (Record if self.label is None else Example).__post_init__(self)


def as_string(value: Scalar) -> str:
    """What identifies an id or a label: 1, 1.0 and "1" are equal, and so are true and "true"."""
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


@dataclass(frozen=True)
class Fields:
    """Where a user's own schema keeps the parts of a record. Paths are dotted."""

    text: Sequence[str] = ()
    label: str | None = None
    id: str | None = None
    features: Mapping[str, str] = field(default_factory=dict)
    label_map: Mapping[str, str] = field(default_factory=dict)  # An empty target skips.
    fixed_label: str | None = None
    value_format: str = "json"  # Or "text" or "mail".

    @cached_property
    def _folded_map(self) -> dict[str, str]:
        return {folded(name): target for name, target in self.label_map.items()}

    def mapped(self, label: str) -> str:
        return self.label_map.get(label, self._folded_map.get(folded(label), label))

    def standard(self, document: dict[str, Any], key: bytes | None) -> dict[str, Any]:
        """The document, with the chosen fields under their standard names."""
        chosen: dict[str, Any] = {}
        if KEY_PATH in (self.id, self.label):
            document[KEY_PATH] = None if key is None else key.decode(errors="backslashreplace")
        if self.text:
            chosen["text"] = _joined_text(document, self.text)
        if self.features:
            found = {name: _follow(document, path) for name, path in self.features.items()}
            chosen["features"] = found if any(v is not None for v in found.values()) else None
        if self.id:
            chosen["id"] = _follow(document, self.id)
        label = self.fixed_label or _follow(document, self.label or "label")
        if self.label_map and isinstance(label, str | int | float):
            label = self.mapped(as_string(label)) if label != "" else None
        return document | chosen | {"label": label}


def _follow(document: Any, path: str) -> Any:
    if path in document:
        return document[path]
    for step in path.split("."):
        if isinstance(document, list) and step.isdecimal() and int(step) < len(document):
            document = document[int(step)]
        elif isinstance(document, dict):
            document = document.get(step)
        else:
            return None
    return document


def _joined_text(document: dict[str, Any], paths: Sequence[str]) -> str | None:
    parts = []
    for path in paths:
        part = _follow(document, path)
        if isinstance(part, dict | list):
            raise ValueError(f"field {path} holds a {type(part).__name__} and not text")
        if part is not None:
            parts.append(as_string(part))
    return "\n".join(parts) if parts else None


class Decoded(NamedTuple):
    rows: Sequence[int]  # Where in the batch each record was.
    records: list[Any]  # Record, or Example from a labeled decoder.
    rejected: list[Rejection]


RECORD_TYPES: dict[bool | None, Any] = {True: Example, False: Record, None: MaybeLabeled}
