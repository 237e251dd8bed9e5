"""The records that streamnb reads, and the one decoder for files and topics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import starmap
from typing import Annotated, Any, NamedTuple

import msgspec

MAX_RECORD_BYTES = 16 << 20
KEY_PATH = "@key"
TOO_LARGE = f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MiB"

Scalar = str | int | float | bool | None
Rejection = tuple[int, str]  # A place in the batch, and the reason.

_REGISTRY_PREFIX_BYTES = 5  # A zero byte and a schema id.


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


def folded(name: str) -> str:
    """What is left of a label or a column's name when case and outer spaces do not count."""
    return name.strip().casefold()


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


class Decoder:
    """Reads payloads. Those that are neither kept nor rejected were skipped on request."""

    def __init__(
        self,
        fields: Fields | None = None,
        *,
        labeled: bool | None,
        kind: type[Record] | None = None,
    ) -> None:
        """`labeled=None` keeps a label where there is one. `kind` is another shape to read."""
        self.fields = fields or Fields()
        self.is_standard = self.fields == Fields()
        self._type = kind or RECORD_TYPES[labeled]
        self._skips = labeled is not False and "" in self.fields.label_map.values()
        self._parse = msgspec.json.Decoder(self._type if self.is_standard else dict).decode
        self._parse_renamed = None if self.is_standard else _renaming(self._type, self.fields)

    def decode(
        self, payloads: Sequence[bytes], keys: Sequence[bytes | None] | None = None
    ) -> Decoded:
        """`keys` is needed only where the id or the label is the Kafka key."""
        if max(map(len, payloads), default=0) <= MAX_RECORD_BYTES:
            try:
                if self.is_standard:
                    return Decoded(range(len(payloads)), list(map(self._parse, payloads)), [])
                if self._parse_renamed:
                    values = map(msgspec.structs.astuple, map(self._parse_renamed, payloads))
                    return Decoded(range(len(payloads)), list(starmap(self._type, values)), [])
            except (ValueError, RecursionError):
                pass
        rows, records, rejected = [], [], []
        for row, payload in enumerate(payloads):
            try:
                record = self._decode_one(payload, keys[row] if keys else None)
            except (ValueError, RecursionError) as error:
                rejected.append((row, reason_of(error)))
                continue
            if record is not None:
                rows.append(row)
                records.append(record)
        return Decoded(rows, records, rejected)

    def _decode_one(self, payload: bytes, key: bytes | None) -> Any:
        parsed = self._parsed(payload)
        if not isinstance(parsed, dict):
            return parsed
        document = self.fields.standard(parsed, key)
        if self._skips and document["label"] == "":
            return None
        return msgspec.convert(document, self._type)

    def _parsed(self, payload: bytes) -> Any:
        if self.fields.value_format == "mail":
            from .mail import mail_document

            return mail_document(payload)
        if len(payload) > MAX_RECORD_BYTES:
            raise ValueError(TOO_LARGE)
        if self.fields.value_format == "text":
            return {"text": payload.decode("utf-8-sig")}
        if payload[:1] == b"\0" and len(payload) > _REGISTRY_PREFIX_BYTES:
            payload = payload[_REGISTRY_PREFIX_BYTES:]
            if not payload.lstrip().startswith(b"{"):
                raise ValueError("a schema registry record in Avro or Protobuf; only JSON is read")
        return self._parse(payload.removeprefix(b"\xef\xbb\xbf"))


def _renaming(kind: Any, fields: Fields) -> Callable[[bytes], Any] | None:
    """A parser without a dict per record, if the options only rename top-level fields."""
    text = fields.text[0] if fields.text else None
    chosen = {"text": text, "label": fields.label, "id": fields.id}
    parts = msgspec.structs.fields(kind)
    names = {part.name: chosen.get(part.name) or part.name for part in parts}
    if (
        replace(fields, text=fields.text[1:] or (), label=None, id=None) != Fields()
        or len(set(names.values())) < len(names)
        or not all(name.replace(" ", "_").isidentifier() for name in names.values())
    ):
        return None
    members = [(part.name, part.type, part.default) for part in parts]
    return msgspec.json.Decoder(
        msgspec.defstruct("Renamed", members, rename=names, gc=False)
    ).decode


def reason_of(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    if isinstance(error, UnicodeError):
        return "the record is not valid UTF-8"
    if type(error) is msgspec.DecodeError:
        return f"invalid JSON: {str(error).removeprefix('JSON is malformed: ')}"
    return f"{error!s:.200}"
