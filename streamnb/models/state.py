"""What every model holds, how threads share it, and how it goes into a model file."""

import abc
import io
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from river import base

from streamnb.errors import DamagedFileError, ModelFileError
from streamnb.features import packing
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.features.watch import FieldWatch
from streamnb.jit import Array
from streamnb.models.arguments import checked_priors
from streamnb.settings import memory_bytes
from streamnb.statistics.classes import LABELS, MASS, WEIGHT, Classes, Label, class_name
from streamnb.statistics.ledger import MEMORY_SHARE, Ledger
from streamnb.statistics.maths import ALMOST_ZERO
from streamnb.storage import checkpoint, container

READY_LABELS = 5

Sections = Mapping[str, container.Section]
State = TypeVar("State", bound="ModelState")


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

    @abc.abstractmethod
    def _arrays(self) -> dict[str, Array]:
        """The statistics to save."""

    @abc.abstractmethod
    def _restore(self, sections: Sections) -> None:
        """Read what `_arrays` gave, and check that it is safe for the kernels."""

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
        shares: Array = np.log(weights / weights.sum())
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

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, atomically. `streamnb.load` and `--base` open it."""
        if Path(path).is_dir():
            raise ModelFileError(f"{path} is a folder; name a file, such as {path}/model.snb")
        checkpoint.write_file(Path(path), self, None)

    def digest(self) -> str:
        """A hash of the settings and of all that was learned."""
        return self.write(lambda _: None, None)

    def write(self, put: Callable[[Any], object], stream: checkpoint.Stream | None) -> str:
        with self._changing:
            self._settle()
            fields = self._watch.names
            state = {
                "classes": self._classes.labels,
                "fields": None if fields is None else sorted(fields),
                "evicted": self.evicted,
            }
            header = {"settings": self.settings, "state": state, "stream": stream}
            arrays = {"totals": self._classes.totals, "ledger": self._ledger.entries}
            return container.write(put, header, arrays | self._arrays())

    @classmethod
    def from_settings(cls, settings: dict[str, Any], **code: Any) -> Self:
        if code:
            raise ModelFileError(f"it holds a {cls.__name__}, which takes no {min(code)}")
        return cls(**settings)

    def restore(self, state: dict[str, Any], sections: Sections) -> None:
        """Fill a new model from a model file."""
        self._classes.number_all(state["classes"])
        self._watch.add(None if state["fields"] is None else set(map(str, state["fields"])))
        self.evicted = int(state["evicted"])
        totals = self._classes.totals
        sections["totals"].read_into(totals)
        if (totals[: MASS + 1] < 0).any() or ((totals[WEIGHT] > 0) != (totals[LABELS] > 0)).any():
            raise DamagedFileError("its class totals are impossible")
        self._ledger.restore(sections["ledger"], len(self._classes.labels))
        self._restore(sections)

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        self.write(file.write, None)
        return _rebuild, (type(self), self._get_params(), file.getvalue())

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        params = self._get_params() | (new_params or {})
        if include_attributes:
            return _rebuild(type(self), params, self.__reduce__()[1][2])
        return type(self)(**params)

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _raw_memory_usage(self) -> int:
        return self.memory_used


def _rebuild(kind: type[State], params: dict[str, Any], data: bytes) -> State:
    model = kind(**params)
    header, sections, _ = container.read(io.BytesIO(data))
    model.restore(header["state"], sections)
    return model
