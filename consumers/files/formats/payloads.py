"""What JSON, text and mail files share: each record is a payload, as it is on a topic."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ...decoder import Decoder
from ..reading import BadRow, FileBatch, Found

Payloads = Iterable[tuple[Sequence[int], list[bytes]]]  # In batches, with the line of each.

_NAN = re.compile(rb'": ?(NaN|-?Infinity)[,}]')  # As Python's json module writes them.
_NAN_REASON = "JSON has no NaN or Infinity; write null for a missing number"


def numbered(blocks: Iterable[bytes]) -> Payloads:
    """The lines that are not blank, with their numbers."""
    first = 1
    for block in blocks:
        lines = block.splitlines()
        numbers: Sequence[int] = range(first, first + len(lines))
        first += len(lines)
        if not all(lines) or any(map(bytes.isspace, lines)):
            numbers = [number for number, line in zip(numbers, lines, strict=True) if line.strip()]
            lines = list(filter(bytes.strip, lines))
        if lines:
            yield numbers, lines


def decoded(payloads: Payloads, name: str, decoder: Decoder) -> Iterator[Found]:
    for lines, batch in payloads:
        rows, records, rejected = decoder.decode(batch)
        for place, reason in rejected:
            has_nan = reason.startswith("invalid JSON") and _NAN.search(batch[place])
            yield BadRow(name, lines[place], _NAN_REASON if has_nan else reason)
        kept = lines if len(rows) == len(lines) else [lines[row] for row in rows]
        yield FileBatch([name] * len(records), kept, records)
