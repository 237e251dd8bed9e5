"""From a topic's batch to records."""

from collections.abc import Sequence
from operator import itemgetter

from ..decoder import Decoder
from ..kafka.interface import Batch
from ..kafka.topics import FORMAT_HEADER
from ..records import Decoded, Fields, Record


class BatchDecoder:
    """Passes over tombstones, and spares records in streamnb's own shape the field options."""

    def __init__(self, fields: Fields, *, labeled: bool, kind: type[Record] | None = None) -> None:
        self._custom = Decoder(fields, labeled=labeled, kind=kind)
        self._standard = Decoder(labeled=labeled, kind=kind)

    def decode(self, batch: Batch, rows: range) -> Decoded:
        values = batch.values[rows.start : rows.stop]
        if self._custom.is_standard and None not in values:
            decoded = self._standard.decode(values)  # type: ignore[arg-type]
            if len(decoded.records) == len(rows):
                return decoded._replace(rows=rows)
        own: list[int] = []
        foreign: list[int] = []
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                (own if FORMAT_HEADER in batch.headers(row) else foreign).append(row)
        first = _decode_rows(self._standard, batch, own)
        second = _decode_rows(self._custom, batch, foreign)
        pairs = zip([*first.rows, *second.rows], first.records + second.records, strict=True)
        ordered = sorted(pairs, key=itemgetter(0))
        return Decoded(
            [row for row, _ in ordered],
            [record for _, record in ordered],
            first.rejected + second.rejected,
        )


def _decode_rows(decoder: Decoder, batch: Batch, rows: Sequence[int]) -> Decoded:
    values = [batch.values[row] or b"" for row in rows]
    places, records, rejected = decoder.decode(values, [batch.keys[row] for row in rows])
    return Decoded(
        [rows[place] for place in places],
        records,
        [(rows[place], reason) for place, reason in rejected],
    )
