"""What every model holds, and how threads share it."""

import abc
import threading
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from river import base

from streamnb.features import packing
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.features.watch import FieldWatch
from streamnb.jit import Array
from streamnb.models.arguments import checked_priors
from streamnb.settings import memory_bytes
from streamnb.statistics.classes import LABELS, WEIGHT, Classes, Label, class_name
from streamnb.statistics.ledger import MEMORY_SHARE, Ledger
from streamnb.statistics.maths import ALMOST_ZERO

READY_LABELS = 5


class View(NamedTuple):
    """What predictions derive from the statistics, kept until those change."""

    classes: list[Label]
    live: Array | slice  # Their numbers.
    log_prior: Array  # By number. Minus infinity for a class without labels.
    terms: Any  # The model's own.


class ModelState(base.Classifier):
    _OWN_TOTALS: ClassVar[int] = 0

    def __init__(
        self,
        reader: Reader,
        priors: Mapping[Label, float] | None,
        labels: Sequence[Label] | None,
        memory: int | str,
    ) -> None:
        self._priors = checked_priors(priors)
        self.priors = None if priors is None else dict(priors)
        self.labels = labels = labels if labels is None or isinstance(labels, str) else list(labels)
        self.memory = memory
        self.evicted = 0
        self._ceiling = memory_bytes(memory)
        self._ledger = Ledger(self._ceiling * MEMORY_SHARE)
        self._room = int(self._ceiling * (1 - MEMORY_SHARE))  # For the statistics.
        self._reader = reader
        self._watch = FieldWatch(reader)
        self._classes = Classes(self._OWN_TOTALS, labels, self._priors)
        # Single labels wait here to be learned as one batch, which gives the same model sooner.
        self._waiting: list[tuple[bytes, int, float]] = []
        self._waiting_room = 0  # In bytes of packed messages.
        self._cached_view: View | None = None
        # Learning takes both. Saving takes only the first, so that predictions go on meanwhile.
        self._changing = threading.RLock()
        self._using = threading.RLock()

    @abc.abstractmethod
    def _learn(self, features: Features, labels: Array, weights: Array) -> None:
        """Add messages to the statistics and to the class totals, in order."""

    @abc.abstractmethod
    def _size(self) -> tuple[int, int]:
        """The number of features, and the bytes in use."""

    @property
    def _clock(self) -> int:
        """How many labels a model that can forget has learned."""
        return 0

    @property
    def _gain(self) -> float:
        """What one unit of weight is stored as, now."""
        return 1.0

    def _terms(self) -> Any:
        """Whatever the model's scores need that is the same for every message."""
        return None

    def _learned_log_prior(self, weights: Array) -> Array:
        shares: Array = np.log(np.maximum(weights / weights.sum(), ALMOST_ZERO))
        return shares

    def _log_prior(self, classes: list[Label], weights: Array) -> Array:
        if self._priors is None:
            return self._learned_log_prior(weights)
        shares = np.array([self._priors[class_name(label)] for label in classes])
        fixed: Array = np.log(shares / sum(self._priors.values()) + ALMOST_ZERO)
        return fixed

    def _settle(self) -> None:
        """Learn the labels that wait. Call it before taking the `_using` lock."""
        if self._waiting:
            with self._changing, self._using:
                waiting, self._waiting, self._waiting_room = self._waiting, [], 0
                if waiting:
                    messages, labels, weights = zip(*waiting, strict=True)
                    features = self._reader.features(packing.join(messages))
                    self._cached_view = None
                    self._learn(features, np.array(labels), np.array(weights))

    def _view(self) -> View:
        """Call it with the `_using` lock."""
        if self._cached_view is None:
            numbers, labels = self._classes.live(), self._classes.labels
            everyone = len(numbers) == len(labels)
            live = slice(None) if everyone else numbers
            classes = labels[:] if everyone else [labels[number] for number in numbers]
            log_prior = np.full(len(labels), -np.inf)
            log_prior[live] = self._log_prior(classes, self._classes.totals[WEIGHT, live])
            self._cached_view = View(classes, live, log_prior, self._terms() if classes else None)
        return self._cached_view

    @property
    def class_weights(self) -> dict[Label, float]:
        """The summed weight of each class, less what is forgotten."""
        self._settle()
        with self._using:
            live = self._classes.live().tolist()
            totals = (self._classes.totals[WEIGHT] / self._gain).tolist()
            return {self._classes.labels[number]: totals[number] for number in live}

    @property
    def classes(self) -> list[Label]:
        """The labels learned so far, in the order first seen."""
        return list(self.class_weights)

    @property
    def class_count(self) -> int:
        self._settle()
        return len(self._classes.live())

    @property
    def ready(self) -> bool:
        """Whether two classes have five labels each, the least to act on."""
        self._settle()
        return int(np.count_nonzero(self._classes.totals[LABELS] >= READY_LABELS)) >= 2

    @property
    def feature_count(self) -> int:
        self._settle()
        return self._size()[0]

    @property
    def field_names(self) -> set[str]:
        """With "text" if it learned any. Empty if they were so many that they are no schema."""
        return set(self._watch.names or ())

    @property
    def memory_used(self) -> int:
        """Bytes of the ceiling in use."""
        self._settle()
        return self._size()[1] + self._ledger.nbytes

    @property
    def ledger_horizon(self) -> int:
        """How many of the latest labels with ids are sure to be remembered."""
        return self._ledger.horizon

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name and arguments as plain data, equal for models that behave alike."""
        return {
            "model": type(self).__name__,
            "memory": self._ceiling,
            "labels": None if self.labels is None else sorted(map(class_name, self.labels)),
            "priors": self._priors,
        }

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _raw_memory_usage(self) -> int:
        return self.memory_used
