"""JSON Lines, and JSON that is laid out freely: an array, or one object after another."""

import contextlib
import json
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import msgspec

from streamnb.errors import InputError

from ...decoder import Decoder
from ...records import MAX_RECORD_BYTES, TOO_LARGE, Fields
from .. import names
from ..inputs.lines import peeked
from ..reading import Found, Reading
from .payloads import Payloads, decoded

# A member that holds no records, such as "total": 2.
_NOTE = re.compile(r'"[^"\\]*"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[\w.+-]+)')
WRAPPER = r'\s*\{\s*"(?:data|records|rows|items|messages|examples)"\s*:\s*(?=\[\s*\{)'

_SAMPLE_RECORDS = 200
_BETWEEN = re.compile(r"[\s,]*")
_QUOTED_NUMBER = re.compile(rb'": ?("-?\d{1,20}\.\d{1,20}")')

log = logging.getLogger("streamnb")


def read_json(payloads: Payloads, name: str, reading: Reading) -> Iterator[Found]:
    (_, sample), payloads = peeked(payloads, ((), []))
    decoder = Decoder(_fields(sample, name, reading), labeled=reading.labeled, kind=reading.kind)
    return decoded(payloads, name, decoder)


def _fields(sample: Sequence[bytes], file: str, reading: Reading) -> Fields:
    """The field options, completed by the usual names that the first records have."""
    seen: dict[str, msgspec.Raw] = {}
    for payload in sample[:_SAMPLE_RECORDS]:
        with contextlib.suppress(ValueError, RecursionError):
            seen |= msgspec.json.decode(payload, type=dict[str, msgspec.Raw])
    keys, given = list(seen), reading.fields
    if "features" in seen and (quoted := _QUOTED_NUMBER.search(bytes(seen["features"]))):
        log.warning("%s: %s is a category, as it is in quotes.", file, quoted[1].decode())

    def key(*wanted: str) -> str | None:
        place = names.find(wanted, keys)
        return None if place is None else keys[place]

    def choose(chosen: str | None, usual: Sequence[str]) -> str | None:
        found = (key(chosen) or chosen) if chosen else key(*usual)
        return None if found == usual[0] else found

    has_features = given.features or "features" in keys
    text = choose(None, names.TEXT[:1] if has_features else names.TEXT)
    has_label = given.label or key(*names.LABEL, "retract")
    if keys and not reading.live:  # The first line of a pipe is too little to judge by.
        if not (given.text or has_features or key(*names.TEXT)):
            raise names.missing(file, "text field", keys, "give --text-field or --feature-field")
        if reading.needs_label_field and not has_label:
            raise names.missing(file, "label field", keys, "give --label-field, or --label")
    return replace(
        given,
        text=tuple(key(path) or path for path in given.text or filter(None, [text])),
        label=None if reading.labeled is False else choose(given.label, names.LABEL),
        id=choose(given.id, names.ID[:1]),
        fixed_label=given.fixed_label or (None if has_label else reading.default_label),
    )


def json_values(blocks: Iterable[bytes]) -> Payloads:
    """Each top-level value, or each member of a top-level array."""
    scan = json.JSONDecoder(parse_int=str, strict=False).raw_decode
    text, line, closers, started = "", 1, "", False
    for block in chain(blocks, [None]):
        text += (block or b"").decode(errors="surrogateescape")
        lines, values, at, counted, problem = [], [], 0, 0, None
        if not started and (wrapper := re.match(WRAPPER, text)):
            at, closers = wrapper.end(), "}"
        started = True
        while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            if text[at] == "[" and "]" not in closers:
                at, closers = at + 1, "]" + closers
            elif text[at] == closers[:1]:
                at, closers = at + 1, closers[1:]
            elif closers == "}" and (note := _NOTE.match(text, at)):
                at = note.end()
            else:
                line, counted = line + text.count("\n", counted, at), at
                try:
                    end = scan(text, at)[1]
                except json.JSONDecodeError as error:
                    problem = f"invalid JSON: {error.msg.removesuffix(' at').lower()}"
                    break
                except RecursionError:
                    problem = "the JSON is nested too deeply"
                    break
                lines.append(line)
                values.append(text[at:end].encode(errors="surrogateescape"))
                at = end
        line, text = line + text.count("\n", counted, at), text[at:]
        if values:
            yield lines, values
        # Until then, the value may only be waiting for its next block.
        if problem and (block is None or len(text) > MAX_RECORD_BYTES):
            cause = problem if block is None else f"{problem}, or {TOO_LARGE}"
            raise InputError(f"from line {line} on: {cause}")
    if closers:
        raise InputError(f"it ends on line {line} without a closing {closers[0]}")
