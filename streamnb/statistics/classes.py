"""The classes that a model has met, and its totals for each."""

import logging
import numbers
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from streamnb.errors import InputError, SettingsError
from streamnb.jit import Array, at, brief_kernel, inline, kernel
from streamnb.spelling import folded
from streamnb.statistics.maths import rounding

Label = str | int | bool

MAX_CLASSES = 10_000
MAX_LABEL_LENGTH = 200
_MAX_NOTICES = 20

log = logging.getLogger("streamnb")

# Rows of `Classes.totals`: summed weights, the number of labels, and summed feature counts.
# The rows from OWN on belong to the model. A class without labels takes no part in anything.
WEIGHT, LABELS, MASS, OWN = range(4)


def plain_label(label: Any) -> Label:
    if isinstance(label, np.generic):
        label = label.item()
    if type(label) is int or type(label) is bool:
        return label
    if isinstance(label, str):
        return str.__str__(label)
    # pandas turns a column of integers into floats as soon as one is missing.
    if isinstance(label, numbers.Integral) or (isinstance(label, float) and label.is_integer()):
        return int(label)
    raise InputError(f"a label must be a string, an integer or a boolean, not {label!r:.80}")


def class_name(label: Any) -> str:
    """What identifies a class: 1 and "1" are one label, and so are True and "true"."""
    label = plain_label(label)
    return str(label).lower() if isinstance(label, bool) else str(label)


class Classes:
    """Numbers classes in the order first seen. A label must be in each list that is given."""

    def __init__(self, own_totals: int, *allowed: Collection[Label] | None) -> None:
        self.labels: list[Label] = []
        self.numbers: dict[str, int] = {}
        self._respelled: set[str] = set()
        self.totals = np.zeros((OWN + own_totals, 0))
        if any(isinstance(labels, str) for labels in allowed):
            raise SettingsError("labels must be a list, such as ['ham', 'spam']")
        self._allowed = [set(map(class_name, labels)) for labels in allowed if labels is not None]

    def live(self) -> Array:
        """The numbers of the classes that hold at least one label."""
        live: Array = self.totals[LABELS].nonzero()[0]
        return live

    def number(self, label: Any) -> int | None:
        return self.numbers.get(label if type(label) is str else class_name(label))

    def respell(self, labels: Sequence[str | None]) -> Sequence[str | None]:
        """Give each label the spelling of a class that is the same once folded."""
        unknown = [n for n in dict.fromkeys(labels) if n is not None and n not in self.numbers]
        if not unknown:
            return labels
        allowed = sorted(set().union(*self._allowed))
        spellings = {folded(name): name for name in [*self.numbers, *allowed][::-1]}
        changes: dict[str | None, str] = {}
        for name in unknown:
            spelling = spellings.setdefault(folded(name), name.strip())
            if spelling != name and name not in allowed:
                changes[name] = spelling
                if name not in self._respelled and len(self._respelled) < _MAX_NOTICES:
                    self._respelled.add(name)
                    log.warning("Label %.80r is read as %.80r.", name, spelling)
        return [changes.get(label, label) for label in labels] if changes else labels

    def number_all(
        self, labels: Sequence[Any], admit: Callable[[int], None] | None = None
    ) -> Array:
        """The number of each label. New classes are added, unless one of them is refused, or
        `admit` refuses how many classes that makes."""
        try:
            return np.fromiter(map(self.numbers.__getitem__, labels), np.int64, len(labels))
        except (KeyError, TypeError):
            names = [label if type(label) is str else class_name(label) for label in labels]
        if not self.numbers.keys() >= set(names):
            self._add(names, labels, admit)
        return self.number_all(names)

    def _add(
        self, names: Sequence[str], labels: Sequence[Any], admit: Callable[[int], None] | None
    ) -> None:
        new: dict[str, Label] = {}
        first = dict(zip(reversed(names), reversed(labels), strict=True))
        for name in dict.fromkeys(names):
            if name not in self.numbers:
                self._check(name, len(self.labels) + len(new))
                new[name] = plain_label(first[name])
        if admit:
            admit(len(self.labels) + len(new))
        self.totals = np.concatenate([self.totals, np.zeros((len(self.totals), len(new)))], axis=1)
        for name, label in new.items():
            self.numbers[name] = len(self.labels)
            # In a dict, True and 1 would be one key.
            self.labels.append(name if label in (0, 1) and label in self.labels else label)

    def _check(self, name: str, number: int) -> None:
        if not name.strip() or len(name) > MAX_LABEL_LENGTH or not _is_unicode(name):
            raise InputError(f"a label must be 1 to {MAX_LABEL_LENGTH} characters: {name!r:.80}")
        for allowed in self._allowed:
            if name not in allowed:
                listed = ", ".join(sorted(allowed))
                raise InputError(f"label {name!r} is not one of the allowed labels: {listed:.200}")
        if number >= MAX_CLASSES:
            raise InputError(
                f"label {name!r} would pass the limit of {MAX_CLASSES:,} classes; "
                "check that the label field does not hold ids or free text"
            )


def _is_unicode(name: str) -> bool:
    return not any("\ud800" <= character <= "\udfff" for character in name)


@inline
def count_live(totals: Array) -> int:
    live = 0
    for label in range(totals.shape[1]):
        live += totals[LABELS, at(label)] > 0
    return live


@inline
def add_label(totals: Array, label: int, weight: float, mass: float) -> None:
    totals[WEIGHT, label] += weight
    totals[LABELS, label] += 1
    totals[MASS, label] += mass


@brief_kernel
def remove_label(totals: Array, label: int, weight: float, mass: float) -> bool:
    """Returns whether that emptied the class."""
    totals[WEIGHT, label] -= weight
    totals[LABELS, label] = max(totals[LABELS, label] - 1, 1)
    totals[MASS, label] = max(totals[MASS, label] - mass, 0)
    if totals[WEIGHT, label] <= rounding(weight):
        totals[:, label] = 0
    return not totals[LABELS, label]


@kernel
def add_labels(totals: Array, labels: Array, weights: Array) -> None:
    for number in range(len(labels)):
        if weights[number]:
            add_label(totals, labels[number], weights[number], 0.0)
