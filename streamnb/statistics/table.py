"""The feature table: grows on demand up to a ceiling, then evicts."""

import numpy as np

from streamnb.errors import DamagedFileError
from streamnb.features.keys import SALT
from streamnb.jit import Array
from streamnb.jit.machine import aligned_zeros
from streamnb.statistics import walks
from streamnb.statistics.index import BUCKET, WAYS
from streamnb.statistics.layout import CELL, MOST, ROWS, USED, Rows
from streamnb.storage.container import Section

_SMALL = 60_000
_INDEX_GROWTH = 3
_INDEX_LOAD = 0.6
_FEWEST_BUCKETS = 16
# Rows take at least two cells, so two slots for three cells keep a quarter of the index free.
_SLOTS_PER_CELL = 2 / 3
_BYTES_PER_CELL = CELL.itemsize + 8 * _SLOTS_PER_CELL
# Evicting more at once costs accuracy, and evicting less means more walks over the table.
_KEPT_SHARE = 0.8


class Table:
    """Sparse counts and weights by feature and class, in at most `memory` bytes."""

    def __init__(self, memory: int, half_life: int = 0) -> None:
        self.limit = int(memory / _BYTES_PER_CELL)
        state = np.array([1, 0, 0, self.limit, SALT, half_life, 0, 0])
        self.rows = Rows(np.zeros(1, CELL), np.zeros(BUCKET, np.uint32), state)

    @property
    def used(self) -> int:
        return int(self.rows.state[USED])

    @property
    def features(self) -> int:
        return int(self.rows.state[ROWS])

    @property
    def nbytes(self) -> int:
        return round(self.used * _BYTES_PER_CELL)

    def words(self) -> Array:
        """The used cells as plain integers, two for each, without a copy."""
        return self.rows.cells.view("<u8")[: 2 * self.used]

    def grow(self, cells: int) -> bool:
        """Make room for more cells, unless that would pass the ceiling."""
        if self.used + cells > self.limit:
            return False
        if self.used + cells > len(self.rows.cells):
            self._allocate(self.used + cells)
        if self.features + cells // 2 > self.rows.state[MOST]:
            self._index(self.features + cells // 2)
        return True

    def evict(self, cells: int) -> int:
        """Drop the least useful rows to make room for more cells. Returns how many went.

        It depends on the cells in use and the ceiling alone, so every replay evicts alike.
        """
        return self._compact(min(int(self.limit * _KEPT_SHARE), self.limit - cells), 0.0)

    def prune(self, count: float) -> None:
        """Drop the rows whose counts come to less than about `count`."""
        self._compact(self.limit, count)

    def _compact(self, keep: int, least: float) -> int:
        before = self.words()
        evicted = walks.compact(self.rows, keep, least)
        before[2 * self.used :] = 0
        self.rows.slots.fill(0)
        walks.build_index(self.rows)
        return evicted

    def restore(self, stored: Section, classes: int) -> None:
        """Read what `words()` gave, checking that it is safe to use."""
        used, rest = divmod(stored.nbytes, CELL.itemsize)
        if rest or not 1 <= used <= self.limit:
            raise DamagedFileError("its feature table has an impossible size")
        self._allocate(used)
        self.rows.state[USED] = used
        stored.read_into(self.words())
        if not (walks.is_sound(self.rows, classes) and self._index(used // 4 + 1)):
            raise DamagedFileError("its feature table is malformed")

    def _allocate(self, cells: int) -> None:
        # Untouched pages take no memory, so a table that is not small gets its whole limit,
        # and is never copied again.
        size = min(4 * cells if cells < _SMALL else self.limit, self.limit)
        before = self.words()
        self.rows = self.rows._replace(cells=np.zeros(size, CELL))
        self.words()[:] = before

    def _index(self, features: int) -> bool:
        """Build an index for more than this many features. Only the largest may get fuller."""
        largest = int(self.limit * _SLOTS_PER_CELL / WAYS)
        buckets = min(int(_INDEX_GROWTH * features / _INDEX_LOAD / WAYS) + _FEWEST_BUCKETS, largest)
        self.rows.state[MOST] = buckets * WAYS * _INDEX_LOAD if buckets < largest else self.limit
        self.rows = self.rows._replace(slots=np.zeros(BUCKET, np.uint32))  # Frees the old first.
        self.rows = self.rows._replace(slots=aligned_zeros(buckets * BUCKET, np.uint32))
        return walks.build_index(self.rows)
