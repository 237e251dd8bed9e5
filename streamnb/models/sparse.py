"""The base of the models that keep their counts in the feature table, and can evict."""

import logging
from collections.abc import Callable
from typing import Any

from streamnb.errors import ModelFullError
from streamnb.features.extraction import Features
from streamnb.jit import Array
from streamnb.models.base import Model
from streamnb.models.state import Sections
from streamnb.statistics import counts, walks
from streamnb.statistics.classes import WEIGHT, remove_label
from streamnb.statistics.table import Table

log = logging.getLogger("streamnb")


class SparseModel(Model):
    def __init__(self, *shared: Any) -> None:
        super().__init__(*shared)
        self._table = Table(self._ceiling)
        self._vocabulary_size = 0  # Kept only for plain counts.

    def _table_changed(self) -> None:
        """Rows have changed in ways that nothing kept track of."""

    def _fill(self, work: Callable[[int], tuple[int, int, int]]) -> None:
        """Run a kernel to its end, making room whenever it stops for want of cells.

        It takes where to start, and returns where it stopped, the cells that it lacks, and the
        growth of the vocabulary.
        """
        done = 0
        while True:
            done, needed, new = work(done)
            self._vocabulary_size += new
            if not needed:
                return
            if not self._table.grow(needed):
                self._evict(needed)

    def _evict(self, needed: int) -> None:
        before = self.evicted
        self.evicted += self._table.evict(needed)
        self._table_changed()
        megabytes = self._ceiling / 1e6
        if not self._table.grow(needed):
            raise ModelFullError(f"the columns do not fit in {megabytes:g} MB; raise memory")
        if self.evicted.bit_length() > before.bit_length():
            log.warning(
                "The model is at its memory ceiling of %g MB, and has evicted %s rare features.",
                megabytes,
                f"{self.evicted:,}",
            )

    def _unlearn(self, features: Features, label: int, weight: float) -> None:
        mass, gone = counts.subtract_message(self._table.rows, features, label, weight)
        self._vocabulary_size -= gone
        if remove_label(self._classes.totals, label, weight, mass):
            walks.drop_class(self._table.rows, label)
            self._table_changed()

    def _share_of(self, other: "SparseModel") -> float:
        """Another model's part of all the weight that it and this one have learned."""
        theirs = other._classes.totals[WEIGHT].sum()
        return float(theirs and theirs / (theirs + self._classes.totals[WEIGHT].sum()))

    def _merge(self, other: "SparseModel", numbers: Array) -> None:
        source, share = other._table, self._share_of(other)
        walks.scale(self._table.rows, 1.0, 1 - share, 1.0)
        self._fill(
            lambda first: counts.add_table(
                self._table.rows, source.rows, source.used, numbers, share, first
            )
        )
        self._table_changed()

    def _size(self) -> tuple[int, int]:
        return self._table.features, self._table.nbytes

    def _arrays(self) -> dict[str, Array]:
        return {"table": self._table.words()}

    def _restore(self, sections: Sections) -> None:
        self._table.restore(sections["table"], len(self._classes.labels))
        self._table_changed()
