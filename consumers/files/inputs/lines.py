"""From a stream of bytes to blocks of whole lines in UTF-8."""

import codecs
import logging
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeVar

from streamnb.errors import InputError

from ...charsets import detect_encoding, is_utf8
from ...records import MAX_RECORD_BYTES

BLOCK_BYTES = 1 << 18

_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# Bytes that do not decode stay invalid in UTF-8, so that only their own row is refused.
codecs.register_error("streamnb.spoil", lambda error: ("\udcff", error.end))

log = logging.getLogger("streamnb")

Item = TypeVar("Item")


def peeked(items: Iterable[Item], default: Item) -> tuple[Item, Iterator[Item]]:
    """The first item, and all of them."""
    rest = iter(items)
    first = next(rest, default)
    return first, chain([first], rest)


def chunks_of(stream: Any, live: bool) -> Iterator[bytes]:
    """If the stream fails, what came before is given first."""
    held = bytearray()
    try:
        while piece := stream.read1(BLOCK_BYTES):
            held += piece
            if live or len(held) >= BLOCK_BYTES:
                yield bytes(held)
                held.clear()
    except Exception:
        yield bytes(held)
        raise
    yield bytes(held)


def whole_lines(chunks: Iterable[bytes], ends: bytes = b"\n") -> Iterator[bytes]:
    """Blocks that end with a line. Of a line over the limit, enough is kept to refuse it."""
    held = bytearray()
    for chunk in chunks:
        # A last \r may be half of \r\n.
        end = max(map(chunk.rfind, ends)) + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end:
            yield bytes(held) + chunk[:end]
            held = bytearray(chunk[end:])
        elif len(held) <= MAX_RECORD_BYTES:
            held += chunk
    if held:
        yield bytes(held)


def utf8_lines(
    chunks: Iterable[bytes], name: str, encoding: str | None, ends: bytes = b"\n"
) -> Iterator[bytes]:
    """A block may end after any byte of `ends`. Without a `name`, nothing is logged."""
    head, chunks = peeked(chunks, b"")
    if not encoding and (head.startswith(_WIDE_MARKS) or head.count(0, 0, 1024) > 1):
        encoding = _wide_encoding(head)
    if encoding:
        blocks = whole_lines(_transcoded(chunks, encoding), ends)
    else:
        blocks = _ascii_until_known(whole_lines(chunks, ends), name)
    return (block.removeprefix(codecs.BOM_UTF8) for block in blocks)


def _wide_encoding(head: bytes) -> str | None:
    encoding = detect_encoding(head)
    if encoding is None and not is_utf8(head[:1024].rpartition(b"\n")[0] or b"\xff"):
        raise InputError("it is not text; if it is, name its encoding with --encoding")
    return encoding if encoding and encoding.startswith(("utf-16", "utf-32")) else None


def _ascii_until_known(blocks: Iterator[bytes], name: str) -> Iterator[bytes]:
    """Only bytes beyond ASCII show an encoding, however late the first one comes."""
    for block in blocks:
        if block.isascii():
            yield block
        elif encoding := _legacy_encoding(block):
            if name:
                log.info("%s is read as %s; --encoding overrules that.", name, encoding)
            yield from _transcoded(chain([block], blocks), encoding)
        else:
            yield from chain([block], blocks)


def _legacy_encoding(block: bytes) -> str | None:
    """None for UTF-8, which a few damaged lines do not make another encoding."""
    if is_utf8(block) or block.startswith(codecs.BOM_UTF8):
        return None
    telling = [line for line in block.splitlines() if not line.isascii()]
    if 2 * sum(map(is_utf8, telling)) >= len(telling):
        return None
    return detect_encoding(b"\n".join(telling) + b"\n")


def _transcoded(chunks: Iterable[bytes], encoding: str) -> Iterator[bytes]:
    for text in codecs.iterdecode(chunks, encoding, "streamnb.spoil"):
        yield text.encode(errors="surrogatepass")
