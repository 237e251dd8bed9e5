"""Recent messages by id, in a disposable file."""

import sqlite3
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import msgspec

from ..kafka.interface import Offsets
from ..records import Record, as_string

# Each statement hands the GIL over, and getting it back from a busy worker is slow.
_ROWS_A_STATEMENT = 2000
_OFFSET_BITS = 46  # A row's number is its partition and then its offset.

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA cache_size = -16000;
CREATE TABLE messages (place INTEGER PRIMARY KEY, id TEXT, content BLOB);
CREATE INDEX by_id ON messages (id);
"""
_DELETE_SOME = """
DELETE FROM messages WHERE place IN
    (SELECT place FROM messages WHERE place >= ? AND place < ? LIMIT 10000)
"""


class MessageIndex:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.unlink(missing_ok=True)
        path.touch(0o600)  # It holds users' messages.
        self._database = sqlite3.connect(path, isolation_level=None)
        self._database.executescript(_SCHEMA)

    def add(self, places: Sequence[tuple[int, int]], records: Sequence[Record]) -> None:
        """Note the records that have an id, each at its partition and offset."""
        encode = msgspec.json.encode
        rows = [
            (partition << _OFFSET_BITS | offset, as_string(r.id), encode((r.text, r.features)))
            for (partition, offset), r in zip(places, records, strict=True)
            if r.id is not None
        ]
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            insert = "INSERT OR IGNORE INTO messages VALUES " + ",".join(["(?,?,?)"] * len(some))
            self._database.execute(insert, list(chain.from_iterable(some)))

    def find(self, id: str) -> list[Record]:
        """No message, the one with this id, or two of those that have it and differ."""
        query = "SELECT DISTINCT content FROM messages WHERE id = ? LIMIT 2"
        found = self._database.execute(query, [id]).fetchall()
        return [Record(id, *msgspec.json.decode(content)) for (content,) in found]

    def drop_before(self, offsets: Offsets) -> None:
        for partition, offset in offsets.items():
            first = partition << _OFFSET_BITS
            # In steps, because SQLite lists all the rows of one deletion in memory.
            while self._database.execute(_DELETE_SOME, [first, first | offset]).rowcount:
                pass

    @property
    def nbytes(self) -> int:
        """The part of the file that is in use. The rest is filled before the file grows."""
        query = """SELECT (page_count - freelist_count) * page_size
            FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
        return int(self._database.execute(query).fetchone()[0])

    def close(self) -> None:
        self._database.close()
        self._path.unlink(missing_ok=True)
