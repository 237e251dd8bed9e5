"""From probabilities to actions, by least conditional risk."""

import logging
import math
import numbers
from collections.abc import Mapping, Sequence

import numpy as np

from streamnb.errors import SettingsError
from streamnb.jit import Array
from streamnb.spelling import folded
from streamnb.statistics.classes import Label, class_name

OTHER_CLASSES = "*"

log = logging.getLogger("streamnb")


class LossTable:
    """What each action costs for each true class (Duda, Hart and Stork, chapter 2).

    An entry that is left out costs the action's "*" entry, or nothing. A message gets no action
    if its likeliest class is named nowhere, unless every action has "*". Of equal risks, the
    first wins.

    Examples
    --------
    >>> losses = LossTable({"allow": {"spam": 1}, "review": {"*": 0.2}, "block": {"ham": 10}})
    >>> [losses.decide({"spam": p, "ham": 1 - p}) for p in (0.1, 0.9, 0.99)]
    ['allow', 'review', 'block']

    """

    def __init__(self, losses: Mapping[str, Mapping[Label, float]]) -> None:
        rows = list(losses.values()) if isinstance(losses, Mapping) else []
        if not rows or not all(isinstance(row, Mapping) and _all_finite(row) for row in rows):
            raise SettingsError(
                "a loss table maps each action to its loss for each true class, "
                "such as allow = { spam = 1, ham = 0 }"
            )
        self.actions = list(map(str, losses))
        self._rows = [{class_name(label): loss for label, loss in row.items()} for row in rows]
        self._named = {name for row in self._rows for name in row}
        self._spellings = {folded(name): name for name in sorted(self._named)}
        self._is_open = all(OTHER_CLASSES in row for row in self._rows)
        self._reported: set[str] = set()

    def matrix(self, classes: Sequence[Label]) -> Array:
        """Losses by class and action."""
        defaults = [(row, row.get(OTHER_CLASSES, 0)) for row in self._rows]
        names = map(self._name, classes)
        losses = [[row.get(name, other) for row, other in defaults] for name in names]
        return np.array(losses, float).reshape(len(classes), len(self.actions))

    def risks(self, probabilities: Mapping[Label, float]) -> dict[str, float]:
        """The expected loss of each action."""
        risks = np.array(list(probabilities.values())) @ self.matrix(list(probabilities))
        return dict(zip(self.actions, risks.tolist(), strict=True))

    def decide(self, probabilities: Mapping[Label, float]) -> str | None:
        return self.decide_many(list(probabilities), np.array([list(probabilities.values())]))[0]

    def decide_many(self, classes: Sequence[Label], probabilities: Array) -> list[str | None]:
        """An action for each row of probabilities, whose columns follow `classes`."""
        if not len(classes):
            return [None] * len(probabilities)
        best = np.einsum("mc,ca->ma", probabilities, self.matrix(classes)).argmin(axis=1)
        covered = np.array([self._covers(self._name(label)) for label in classes])
        best[~covered[probabilities.argmax(axis=1)]] = -1
        actions: list[str | None] = np.array([*self.actions, None], object)[best].tolist()
        return actions

    def _name(self, label: Label) -> str:
        """A class as the table spells it."""
        name = class_name(label)
        return name if name in self._named else self._spellings.get(folded(name), name)

    def _covers(self, name: str) -> bool:
        if name in self._named or self._is_open:
            return True
        if name not in self._reported:
            self._reported.add(name)
            log.warning("The loss table has no class %r, so its messages get no action.", name)
        return False


def _all_finite(row: Mapping[Label, float]) -> bool:
    return all(isinstance(loss, numbers.Real) and math.isfinite(loss) for loss in row.values())
