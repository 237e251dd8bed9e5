"""Which format a file has, by its name or else by its first bytes, and the reader for it."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePath

from streamnb.errors import SettingsError

from ..inputs.folders import Input
from ..inputs.lines import chunks_of, peeked, utf8_lines, whole_lines
from ..inputs.packing import seekable
from ..reading import Found, Reading
from .delimited import read_delimited
from .dialect import is_table
from .json_files import WRAPPER, json_values, read_json
from .payloads import numbered

_SUFFIXES = {
    **{".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv", ".tsv": "tsv"},
    **{".eml": "mail", ".mbox": "mbox", ".xlsx": "xlsx", ".parquet": "parquet"},
}
_FREE_JSON = re.compile(rb'\s*(\[\s*(\{|\]|\Z)|\{[ \t]*[\r\n]+\s*")|' + WRAPPER.encode())
_TWO_JSON_LINES = re.compile(rb"\{.*\}\s*\n\{")
_MAIL_START = re.compile(rb"(From \S.*\n)?([!-9;-~]+:.*\n([ \t].*\n)*){2}")
_MAIL_HEADER = re.compile(rb"^(from|received|return-path|message-id|mime-version):", re.I | re.M)

log = logging.getLogger("streamnb")


def read(source: Input, reading: Reading) -> Iterator[Found]:
    name, suffix = source.name, PurePath(source.plain_name).suffix.lower()
    reading = replace(reading, default_label=source.label, live=reading.live and source.is_pipe)
    kind = reading.format or source.format or _SUFFIXES.get(suffix)
    if kind in ("xlsx", "parquet"):
        from .sheets import read_parquet, read_xlsx

        with seekable(source.stream) as file:
            yield from (read_xlsx if kind == "xlsx" else read_parquet)(file, name, reading)
        return
    head, chunks = peeked(chunks_of(source.stream, reading.live), b"")
    if not kind and _MAIL_START.match(head[:8192]) and _MAIL_HEADER.search(head[:8192]):
        kind = "mbox" if head.startswith(b"From ") else "mail"
    has_label_column = (reading.fields.label or "").isdecimal()
    if kind in ("mail", "mbox"):
        yield from _read_messages(chunks, source, reading, kind)
    elif source.in_folder and (kind == "text" or not (kind or has_label_column)):
        yield from _read_messages(utf8_lines(chunks, "", reading.encoding), source, reading, "file")
    else:
        yield from _read_text(chunks, source, reading, kind, suffix)


def _read_text(
    chunks: Iterator[bytes], source: Input, reading: Reading, kind: str | None, suffix: str
) -> Iterator[Found]:
    name = source.name
    head, chunks = peeked(chunks, b"")
    # A JSON array is often one long line, so it is looked for before lines are.
    start = head[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    if kind in (None, "jsonl") and not reading.format and _FREE_JSON.match(start):
        kind = "jsonl" if _TWO_JSON_LINES.match(head) else "json"
    if kind == "json":
        blocks = utf8_lines(chunks, name, reading.encoding, ends=b"\n}")
        return read_json(json_values(blocks), name, reading)
    head, blocks = peeked(utf8_lines(chunks, name, reading.encoding), b"")
    if kind is None:
        kind = _kind_of_lines(head, reading)
        if kind != "jsonl" and (kind, suffix) != ("text", ".txt") and head:
            log.info("%s is read as %s; --format overrules that.", name, kind)
    if kind == "jsonl":
        return read_json(numbered(blocks), name, reading)
    if kind == "text":
        return _read_messages(blocks, source, reading, kind) if head else iter(())
    if reading.format == "tsv":
        reading = replace(reading, delimiter=reading.delimiter or "\t")
    return read_delimited(blocks, name, reading)


def _kind_of_lines(head: bytes, reading: Reading) -> str:
    lines = head[:65536].strip().splitlines()[:5]
    if any(re.match(rb'\s*\{\s*"', line) for line in lines):
        return "jsonl"
    return "csv" if is_table(head, reading) else "text"


def _read_messages(
    chunks: Iterator[bytes], source: Input, reading: Reading, kind: str
) -> Iterator[Found]:
    from .messages import as_one, mbox_mails, read_messages

    if reading.needs_label_field and not source.in_folder:
        if not (source.has_siblings and kind in ("text", "mbox")):
            raise SettingsError(
                f"{source.name} is read as {kind}, which has no labels; give --label, "
                "a file or a folder for each class, or --format"
            )
        reading = replace(reading, default_label=PurePath(source.plain_name).stem)
        log.info("The records of %s get the label %r.", source.name, reading.default_label)
    if kind == "mbox":
        return read_messages(mbox_mails(whole_lines(chunks)), source.name, reading, "mail")
    payloads = numbered(chunks) if kind == "text" else as_one(chunks)
    return read_messages(payloads, source.name, reading, "mail" if kind == "mail" else "text")
