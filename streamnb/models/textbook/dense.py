"""The base of the models for tables, whose features meet every class. They cannot evict."""

from typing import Any

import numpy as np

from streamnb.errors import ModelFullError
from streamnb.features.extraction import Features
from streamnb.jit import Array
from streamnb.models.base import Model
from streamnb.models.learning import WAITING_BYTES
from streamnb.models.stored import Sections
from streamnb.statistics.columns import Columns


def first_seen(values: Array) -> Array:
    """The distinct values, in the order of their first appearance."""
    distinct: Array = values[np.sort(np.unique(values, return_index=True)[1])]
    return distinct


class DenseModel(Model):
    def __init__(self, shared: int, each: int, *common: Any) -> None:
        super().__init__(*common)
        self._columns = Columns(shared, each, self._ceiling)

    def _cells(self) -> Array:
        """The statistics, with room for every class."""
        self._admit(self._columns.keys[:0])
        return self._columns.cells

    def _found(self, features: Features) -> Features:
        """The same features, with the number of each, or -1, in place of its key."""
        flat = features.flat()
        numbers = self._columns.numbers(features.keys[flat])
        return Features(numbers, features.values[flat], features.ends - flat.start)

    def _admitted(self, features: Features) -> Features:
        """As `_found`, after giving a number to each new feature."""
        found = self._found(features)
        if found.keys.min(initial=0) >= 0:
            return found
        self._admit(first_seen(features.keys[features.flat()][found.keys < 0]))
        return self._found(features)

    def _reserve(self, features: Features, labels: Array, weights: Array) -> None:
        self._admit_classes(len(self._classes.labels))
        self._admitted(features)

    def _admit_classes(self, count: int) -> None:
        self._refuse_past_ceiling(self._columns.nbytes(self._columns.count, count))

    def _may_wait(self) -> int:
        spare = self._room - self._size()[1]  # A byte of a message brings at most one feature.
        return min(spare // self._columns.nbytes(1, len(self._classes.labels)), WAITING_BYTES)

    def _admit(self, keys: Array) -> None:
        classes = len(self._classes.labels)
        if len(keys):
            self._refuse_past_ceiling(
                self._columns.nbytes(self._columns.count + len(keys), classes)
            )
        self._columns.extend(keys, classes)

    def _admit_all_of(self, other: "DenseModel") -> Array:
        """Our number for each feature of another model."""
        keys = other._columns.keys
        self._admit(keys[self._columns.numbers(keys) < 0])
        return self._columns.numbers(keys)

    def _refuse_past_ceiling(self, needed: int) -> None:
        # Once labels have ids, the ledger's share is set aside.
        room = self._room if self._ledger.nbytes else self._ceiling
        if needed > room:
            megabytes = self._ceiling / 1e6
            raise ModelFullError(
                f"{type(self).__name__} needs at least {megabytes * needed / room:,.1f} MB "
                f"for these features, and has {megabytes:g} MB; raise memory, bin or leave out "
                "features with many values, or use Classifier, which evicts"
            )

    def _size(self) -> tuple[int, int]:
        count = self._columns.count
        return count, self._columns.nbytes(count, len(self._classes.labels))

    def _arrays(self) -> dict[str, Array]:
        with self._using:
            return {"keys": self._columns.keys, "cells": self._cells()}

    def _restore(self, sections: Sections) -> None:
        self._columns.restore(sections["keys"], sections["cells"], len(self._classes.labels))
