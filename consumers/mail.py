"""A raw mail as a record: its subject, sender and decoded text parts."""

import email
import email.errors
import email.header
import itertools
from collections.abc import Iterator
from email.message import Message
from typing import Any

from .charsets import as_text

MAX_MAIL_BYTES = 64 << 20  # Attachments count.
# Parsing takes quadratic time in a header's length and in the depth of parts.
_MAX_HEADER_CHARS = 4000
_MAX_DEPTH, _MAX_PARTS = 30, 1000


class _Part(Message):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._depth, self._count = 0, itertools.count(1)

    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_MAX_HEADER_CHARS])

    def attach(self, payload: Any) -> None:
        payload._depth, payload._count = self._depth + 1, self._count
        if payload._depth > _MAX_DEPTH or next(self._count) > _MAX_PARTS:
            raise ValueError(f"a mail may have {_MAX_PARTS:,} parts, nested {_MAX_DEPTH} deep")
        super().attach(payload)


def mail_document(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_MAIL_BYTES:
        raise ValueError(f"the mail is over the limit of {MAX_MAIL_BYTES >> 20} MiB")
    try:
        message = email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf"), _Part)
        body = "\n".join(_text_parts(message))
    except (TypeError, LookupError, email.errors.MessageError) as error:
        raise ValueError(f"the mail's structure is broken: {error}") from None
    headers = {name.lower(): str(value) for name, value in message.raw_items()}
    subject, sender, name = (
        _decoded(headers.get(n, "")) for n in ("subject", "from", "message-id")
    )
    return {
        "id": name or None,
        "text": f"{subject}\n{sender}\n\n{body}".replace("\r\n", "\n").strip(),
        "subject": subject,
        "from": sender,
        "body": body,
    }


def _decoded(header: str) -> str:
    raw = header.encode("ascii", "surrogateescape")
    try:
        pieces = email.header.decode_header(raw.decode("latin-1"))
    except email.errors.HeaderParseError:
        pieces = [(raw, None)]
    texts = (as_text(p.encode("latin-1") if isinstance(p, str) else p, c) for p, c in pieces)
    return " ".join("".join(texts).split())


def _text_parts(part: Message) -> Iterator[str]:
    """Every alternative counts, as a spammer can fill the one that nobody sees with anything."""
    for leaf in part.walk():
        # A multipart whose boundary never comes has its text as its payload.
        if leaf.get_content_maintype() in ("text", "multipart") and not leaf.is_multipart():
            payload = leaf.get_payload(decode=True)
            if isinstance(payload, bytes):
                yield as_text(payload, leaf.get_content_charset())
