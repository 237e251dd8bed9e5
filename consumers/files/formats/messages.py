"""Files that hold only messages: plain text and mail."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...decoder import Decoder
from ...mail import MAX_MAIL_BYTES
from ..reading import Found, Reading
from .payloads import Payloads, decoded

_ENVELOPE = re.compile(
    rb"^From (?:.{0,300} \d\d?:\d\d.{0,40}\d{4}.{0,40}|(?:-|MAILER-DAEMON|nobody)? ?\r?)\n",
    re.MULTILINE,
)
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)


def read_messages(payloads: Payloads, name: str, reading: Reading, kind: str) -> Iterator[Found]:
    given = reading.fields
    fields = replace(
        given,
        text=given.text if kind == "mail" else (),
        value_format=kind,
        fixed_label=given.fixed_label or reading.default_label,
    )
    return decoded(payloads, name, Decoder(fields, labeled=reading.labeled, kind=reading.kind))


def as_one(chunks: Iterable[bytes]) -> Payloads:
    """The whole file as one message, or enough of it to refuse it."""
    held = bytearray()
    for chunk in chunks:
        held += chunk
        if len(held) > MAX_MAIL_BYTES:
            break
    return [([1], [bytes(held)])]


def mbox_mails(blocks: Iterable[bytes]) -> Payloads:
    """Python's mailbox module would index the whole file first, and cannot read a pipe."""
    held, start, line = bytearray(), 1, 1
    for block in blocks:
        lines, mails = [], []
        for at, piece in enumerate(_ENVELOPE.split(block)):
            if at:
                if held.strip():
                    lines.append(start)
                    mails.append(_QUOTED_FROM.sub(rb"\1", held))
                held, start, line = bytearray(), line, line + 1
            if len(held) <= 2 * MAX_MAIL_BYTES:
                held += piece
            line += piece.count(b"\n")
        yield lines, mails
    if held.strip():
        yield [start], [_QUOTED_FROM.sub(rb"\1", held)]
