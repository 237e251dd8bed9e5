"""A raw mail as a record: its subject, sender and decoded text parts."""

import email
import email.errors
import email.header
from collections.abc import Iterator
from email.message import Message
from typing import Any

from .charsets import as_text

MAX_MAIL_BYTES = 64 << 20  # Attachments count.
_MAX_HEADER_CHARS = 4000  # Decoding a header takes quadratic time.


def mail_document(raw: bytes) -> dict[str, Any]:
    if len(raw) > MAX_MAIL_BYTES:
        raise ValueError(f"the mail is over the limit of {MAX_MAIL_BYTES >> 20} MiB")
    try:
        message = email.message_from_bytes(raw.removeprefix(b"\xef\xbb\xbf"))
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
    raw = header[:_MAX_HEADER_CHARS].encode("ascii", "surrogateescape")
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
