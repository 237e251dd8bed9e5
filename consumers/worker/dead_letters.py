"""Records that cannot be used, reported with their reason and origin."""

import base64
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from ..kafka.interface import Batch, Producer
from ..kafka.topics import FORMAT_HEADER
from .counts import Counts

log = logging.getLogger(__name__)

_MAX_REASON_CHARACTERS = 500

# How the reasons of each kind start. Metrics count kinds, since a reason may quote its record.
KINDS = {
    "invalid_json": r"invalid JSON|the JSON or mail|the record is not valid|a schema registry",
    "missing_text": r"text is missing",
    "missing_label": r"label is missing",
    "refused_label": r"(a )?label ",
    "unmatched_feedback": r"the (id|origin|message at) |id is missing",
    "too_large": r".{0,60} is over ",
    "wrong_type": r"Expected `|field ",
    "other": r"",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{start})" for kind, start in KINDS.items()))


@dataclass
class DeadLetters:
    producer: Producer
    topic: str
    max_bytes: int
    counts: Counts

    def send(self, batch: Batch, rejected: Sequence[tuple[int, str]]) -> None:
        """Queue a letter for each row and reason, under its origin, which repeats share."""
        if not rejected:
            return
        rejected = sorted(rejected)
        origins = batch.origins([row for row, _ in rejected])
        letters = [
            compose(reason, origin, batch.values[row] or b"", self.max_bytes - len(origin))
            for (row, reason), origin in zip(rejected, origins, strict=True)
        ]
        self.producer.send(self.topic, list(map(str.encode, origins)), letters, [FORMAT_HEADER])
        if not self.counts.dead_letters:
            first = f"{origins[0]}: {rejected[0][1]}"
            log.warning("Bad records go to %s. The first is %.300s", self.topic, first)
        self.counts.dead_letters += len(letters)
        self.counts.dead_letter_kinds.update(_kind_of(reason) for _, reason in rejected)

    def flush(self) -> None:
        self.producer.flush()


def compose(reason: str, origin: str, payload: bytes, max_bytes: int) -> bytes:
    """One letter, whose payload is halved until the whole fits in `max_bytes`."""
    kept = payload
    try:
        payload.decode()
        is_text = True
    except UnicodeDecodeError:
        is_text = False
    reason = reason[:_MAX_REASON_CHARACTERS].encode(errors="replace").decode()
    while True:
        # Only a character that the cut has split is ignored.
        content = (
            {"payload": kept.decode(errors="ignore")}
            if is_text
            else {"payload_base64": base64.b64encode(kept).decode()}
        )
        truncated = len(kept) < len(payload)
        letter = msgspec.json.encode(
            {"reason": reason, "origin": origin, **content, "truncated": truncated}
        )
        if len(letter) <= max_bytes or not kept:
            return letter
        kept = kept[: min(len(kept) // 2, max_bytes)]


def _kind_of(reason: str) -> str:
    return ((found := _KIND.match(reason)) and found.lastgroup) or "other"
