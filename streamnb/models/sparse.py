"""The base of the models that keep their counts in the feature table, and can evict."""

import logging
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from streamnb.errors import DamagedFileError, ModelFullError
from streamnb.features.extraction import Features
from streamnb.jit import Array
from streamnb.models.base import Model
from streamnb.models.stored import Sections
from streamnb.settings import half_life_labels
from streamnb.statistics import counts, walks
from streamnb.statistics.classes import LABELS, MASS, WEIGHT, remove_label
from streamnb.statistics.forgetting import EPOCH_HALF_LIVES, EPOCH_OVER, gain_at
from streamnb.statistics.layout import CLOCK, EPOCH
from streamnb.statistics.table import Table

_FADED_SHARE = 2**-10  # Of a typical label's weight.
_LEAST_WEIGHT = 1e-100

log = logging.getLogger("streamnb")


class SparseModel(Model):
    _KEEPS_CLOCK = True
    _ENERGY_FADES: ClassVar[bool] = False

    def __init__(self, half_life: int | None, *shared: Any) -> None:
        super().__init__(*shared)
        self.half_life = half_life
        self._half_life = half_life_labels(half_life)
        self._table = Table(self._room, self._half_life)
        self._vocabulary_size = 0  # Kept only for plain counts.

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"half_life": self._half_life or None}

    @property
    def _clock(self) -> int:
        return int(self._table.rows.state[CLOCK])

    @property
    def _gain(self) -> float:
        return self._gain_at(self._clock) if self._half_life else 1.0

    def _gain_at(self, clock: int) -> float:
        return gain_at(self._half_life, clock - int(self._table.rows.state[EPOCH]))

    def _start_epoch(self) -> None:
        """Store true values again, and drop the features that have faded away."""
        fading, rows, totals = 1 / self._gain, self._table.rows, self._classes.totals
        walks.scale(rows, fading, fading, fading**2 if self._ENERGY_FADES else 1.0)
        rows.state[EPOCH] = self._clock
        totals[MASS] *= fading
        totals[WEIGHT] = np.maximum(totals[WEIGHT] * fading, (totals[LABELS] > 0) * _LEAST_WEIGHT)
        self._table.prune(totals[WEIGHT].sum() / self._half_life * _FADED_SHARE)
        self._table_changed()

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
            if needed == EPOCH_OVER:
                self._start_epoch()
            elif not self._table.grow(needed):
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

    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        weight *= self._gain_at(clock)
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
        if self._half_life:
            self._start_epoch()
            other._start_epoch()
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
        return {"clock": self._table.rows.state[CLOCK:], "table": self._table.words()}

    def _restore(self, sections: Sections) -> None:
        times = self._table.rows.state[CLOCK:]
        sections["clock"].read_into(times)
        clock, epoch = times.tolist()
        if not 0 <= epoch <= clock < 2**47 or self._gain > 2**EPOCH_HALF_LIVES:
            raise DamagedFileError("its clock is impossible")
        self._table.restore(sections["table"], len(self._classes.labels))
        self._table_changed()
