"""Finds the messages that a stream has held before, within a bounded horizon."""

from collections.abc import Sequence

import numpy as np

from streamnb.evaluation.ranking import Array
from streamnb.features import packing
from streamnb.features.batch import Batch
from streamnb.features.identity import identify
from streamnb.statistics import ledger

_MEMORY = 43_000_000  # Holds at least the latest million.


class Repeats:
    def __init__(self) -> None:
        self._ledger = ledger.Ledger(_MEMORY)

    def find(self, batch: Batch, ids: Sequence[str | None]) -> Array:
        """Whether each message came before with the same id. One whose id is None never did."""
        keys = identify(batch.data or b"", batch.starts, packing.encoded(ids))
        alike = np.zeros(batch.size, np.int64), np.ones(batch.size), np.zeros(batch.size, np.bool_)
        again: Array = self._ledger.judge(ledger.Labels(keys, *alike), 0)[0] == ledger.REPEATED
        return again
