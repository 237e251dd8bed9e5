"""From payloads to records: the one decoder for files, topics and requests."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate, starmap
from typing import Any

import msgspec

from .records import MAX_RECORD_BYTES, RECORD_TYPES, TOO_LARGE, Decoded, Fields, Record

_REGISTRY_PREFIX_BYTES = 5  # A zero byte and a schema id.

# The parser gives up at a depth that depends on its caller's, so workers and replays would differ.
MAX_LABELED_DEPTH = 500
_NOT_BRACKETS = re.compile(rb'"[^"]*"?|[^][{}"]+')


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
        self._limits_depth = labeled is not False and self.fields.value_format == "json"
        self._skips = labeled is not False and "" in self.fields.label_map.values()
        self._parse = msgspec.json.Decoder(self._type if self.is_standard else dict).decode
        self._parse_renamed = None if self.is_standard else _renaming(self._type, self.fields)

    def decode(
        self, payloads: Sequence[bytes], keys: Sequence[bytes | None] | None = None
    ) -> Decoded:
        """`keys` is needed only where the id or the label is the Kafka key."""
        longest = max(map(len, payloads), default=0)
        may_be_deep = self._limits_depth and longest > 2 * MAX_LABELED_DEPTH
        if longest <= MAX_RECORD_BYTES and not (may_be_deep and any(map(_is_too_deep, payloads))):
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
        if self._limits_depth and _is_too_deep(payload):
            raise RecursionError
        return self._parse(payload.removeprefix(b"\xef\xbb\xbf"))


def _is_too_deep(payload: bytes) -> bool:
    if len(payload) <= 2 * MAX_LABELED_DEPTH:
        return False
    if payload.count(b"[") + payload.count(b"{") <= MAX_LABELED_DEPTH:
        return False
    unescaped = payload.replace(b"\\\\", b"").replace(b'\\"', b"")
    steps = (1 if bracket in b"[{" else -1 for bracket in _NOT_BRACKETS.sub(b"", unescaped))
    return any(depth > MAX_LABELED_DEPTH for depth in accumulate(steps))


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
