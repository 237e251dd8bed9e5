"""From the body of a request to the body of its answer. These run off the event loop."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from ..decoder import Decoder, reason_of
from ..pipeline.predicting import PART_RECORDS, Extras, Part, predict
from ..pipeline.teaching import teach
from ..records import Example, Rejection
from .access import RefusalError
from .limits import MAX_EXPLAINED_BYTES, MAX_RECORDS
from .service import Service

# Counting them is quick, and spares splitting a body into millions of tiny values.
_MAX_COMMAS = 2_000_000
_EXPLAINED_PART_RECORDS = 20

_split = msgspec.json.Decoder(list[msgspec.Raw]).decode
_opens_array = re.compile(rb"(?:%b)?\s*+\[" % BOM_UTF8).match
_messages, _labels = Decoder(labeled=False), Decoder(labeled=True)


class Answer(NamedTuple):
    status: int
    body: bytes


def is_array(body: bytes) -> bool:
    return bool(_opens_array(body))


def _payloads(body: bytes) -> list[Any]:
    if not is_array(body):
        return [body]
    try:
        values = _split(body.removeprefix(BOM_UTF8)) if body.count(b",") <= _MAX_COMMAS else None
    except (ValueError, RecursionError) as error:
        raise RefusalError(400, reason_of(error)) from None
    if values is None or len(values) > MAX_RECORDS:
        raise RefusalError(413, f"over {MAX_RECORDS:,} records or {_MAX_COMMAS:,} commas; split it")
    return values


def _explained_at_once(payloads: list[Any]) -> int:
    longest = max(map(len, payloads), default=0)
    if longest > MAX_EXPLAINED_BYTES:
        limit = f"{MAX_EXPLAINED_BYTES >> 10} KiB"
        raise RefusalError(413, f"a record over {limit} is not explained; ask with ?explain=0")
    return min(_EXPLAINED_PART_RECORDS, MAX_EXPLAINED_BYTES // (longest or 1))


def predictions(service: Service, body: bytes, extras: Extras) -> Answer:
    """In an array, a bad record's place holds its error."""
    payloads, live = _payloads(body), service.live
    # The model is held for one part at a time, so labels and other requests get their turns.
    size = _explained_at_once(payloads) if extras.explain else PART_RECORDS
    encoded = []
    for start in range(0, len(payloads), size):
        rows, records, rejected = _messages.decode(list(map(bytes, payloads[start : start + size])))
        part = Part(rows, records, [f"http:{start + row + 1}" for row in rows])
        with live.lock:
            runs = list(predict(service.model, [part], live.version, rejected, extras))
        found: list[Any] = [prediction for _, run in runs for prediction in run]
        if rejected and not is_array(body):
            raise RefusalError(400, rejected[0][1])
        for row, reason in sorted(rejected):
            found.insert(row, {"error": reason})
        encoded.append(msgspec.json.encode(found)[1:-1])
    joined = b",".join(encoded)
    return Answer(200, b"[%b]" % joined if is_array(body) else joined)


def labels(service: Service, body: bytes) -> tuple[Answer, Sequence[Example]]:
    """One bad record refuses them all. Also returns those stored."""
    if service.store is None:
        raise RefusalError(409, "this model is served read-only; send labels to its writer")
    payloads = _payloads(body)
    _, examples, rejected = _labels.decode(list(map(bytes, payloads)))
    if rejected := rejected or _refused_by_model(service, examples):
        return _receipt(0, rejected), []
    rejected = service.store(examples)
    return _receipt(len(examples) - len(rejected), rejected), [] if rejected else examples


def _refused_by_model(service: Service, examples: Sequence[Example]) -> list[Rejection]:
    """A rehearsal without weight on an empty model, as a stored label cannot be refused later."""
    weightless = [msgspec.structs.replace(example, weight=0) for example in examples]
    return teach(service.model.clone(), weightless).rejected


def _receipt(accepted: int, rejected: list[Rejection]) -> Answer:
    receipt: dict[str, Any] = {"accepted": accepted}
    if rejected:
        receipt["error"] = rejected[0][1]
        receipt["rejected"] = [{"index": row, "error": why} for row, why in rejected[:100]]
    return Answer(400 if rejected else 200, msgspec.json.encode(receipt))
