"""Dense statistics: a row of numbers for each feature, found by its key."""

import numpy as np

from streamnb.errors import DamagedFileError
from streamnb.jit import Array, kernel, signed
from streamnb.statistics.index import Found, find, find_all
from streamnb.statistics.layout import UNKNOWN, Rows
from streamnb.statistics.rows import make_room
from streamnb.statistics.table import Table
from streamnb.storage.container import Section

_INDEX_BYTES = 51  # For each feature: its key, and two cells of the table that finds it.


# The table's rows here all take two cells and never move, so a row's place gives its number.
@kernel
def _numbers(rows: Rows, keys: Array) -> Array:
    found = Found(np.empty(len(keys), np.int64), np.empty(len(keys), np.int32))
    find_all(rows, keys, signed(0), len(keys), signed(1), found)
    numbers: Array = (found.rows - 1) >> 1
    return numbers


@kernel
def _append(rows: Rows, keys: Array) -> bool:
    for key in keys:
        if key == 0 or find(rows, key) != UNKNOWN:
            return False
        make_room(rows, key, UNKNOWN, 1, 1)
    return True


class Columns:
    """Each feature has `shared` numbers, and then `each` numbers for each class."""

    def __init__(self, shared: int, each: int, memory: int) -> None:
        self.shared, self.each = shared, each
        self.count = 0
        self._keys = np.zeros(0, np.uint64)
        self._cells = np.zeros((0, shared))
        self._table = Table(memory)

    @property
    def keys(self) -> Array:
        return self._keys[: self.count]

    @property
    def cells(self) -> Array:
        return self._cells[: self.count]

    def nbytes(self, features: int, classes: int) -> int:
        return features * (_INDEX_BYTES + 8 * (self.shared + self.each * classes))

    def numbers(self, keys: Array) -> Array:
        """The number of each key, or -1."""
        return _numbers(self._table.rows, keys)

    def extend(self, keys: Array, classes: int) -> None:
        """Add new, distinct keys, and widen the rows to hold this many classes."""
        count, (room, width) = self.count + len(keys), self._cells.shape
        wider = self.shared + self.each * classes - width
        if count > room or wider:
            longer = max(count - room, room // 4) if count > room else 0
            self._keys = np.pad(self._keys, (0, longer))
            self._cells = np.pad(self._cells, ((0, longer), (0, wider)))
        if len(keys):
            if not (self._table.grow(2 * len(keys)) and _append(self._table.rows, keys)):
                raise DamagedFileError("its features are malformed")
            self._keys[self.count : count] = keys
            self.count = count

    def restore(self, keys: Section, cells: Section, classes: int) -> None:
        stored = np.zeros(keys.nbytes // 8, np.uint64)
        if cells.nbytes != 8 * len(stored) * (self.shared + self.each * classes):
            raise DamagedFileError("its statistics have an impossible size")
        keys.read_into(stored)
        self.extend(stored, classes)
        cells.read_into(self.cells)
