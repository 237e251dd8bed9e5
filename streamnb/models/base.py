"""What all models share: the verbs, the statistics and the model file."""

import abc
import io
import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from river import base

from streamnb.errors import DamagedFileError, InputError, ModelFileError
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader, as_list
from streamnb.jit import Array
from streamnb.settings import memory_bytes
from streamnb.statistics.classes import LABELS, WEIGHT, Classes, Label, class_name
from streamnb.statistics.table import Table
from streamnb.storage import checkpoint, container

MAX_WEIGHT = 1e12
READY_LABELS = 5

NO_SCORES = np.zeros((0, 0))

log = logging.getLogger("streamnb")


class Scores(NamedTuple):
    classes: list[Label]
    probabilities: Array  # (messages, classes)
    known: Array  # How many of each message's features the model knows.


class Model(base.Classifier):
    """A variant supplies `_learn` and `_score`, and keeps each argument under its own name."""

    _OWN_TOTALS: ClassVar[int] = 0

    def __init__(self, reader: Reader, memory: int | str, labels: Sequence[Label] | None) -> None:
        self.memory = memory
        self.labels = labels
        self.evicted = 0
        self._reader = reader
        self._table = Table(memory_bytes(memory))
        self._classes = Classes(self._OWN_TOTALS, labels)
        # Learning takes both. Saving takes only the first, so that predictions go on meanwhile.
        self._changing = threading.RLock()
        self._using = threading.RLock()

    @abc.abstractmethod
    def _learn(self, features: Features, labels: Array, weights: Array, before: Array) -> None:
        """Learn in order. Unless `before` is empty, first predict each message into it."""

    @abc.abstractmethod
    def _score(self, features: Features, probabilities: Array, known: Array) -> None:
        """Fill in a row for each message. Many threads may call this at once."""

    # Learning

    def learn_one(self, x: Any, y: Any, w: float = 1.0) -> None:
        """Learn that message `x`, a string or a dict, has label `y`, with weight `w`."""
        features, weights = self._reader.one(x), _checked_weight(w)
        with self._changing, self._using:
            self._learn(features, self._classes.number_all((y,)), weights, NO_SCORES)

    def learn_many(self, X: Any, y: Iterable[Any], w: Any = None) -> None:
        """Learn in order, exactly as `learn_one` would. One bad message refuses them all."""
        self._learn_batch(X, y, w, predicting=False)

    def predict_then_learn_many(self, X: Any, y: Iterable[Any], w: Any = None) -> Array:
        """Learn in order, and return what each message scored just before it was learned.

        Columns follow `classes` afterwards. Before the first label, a row is all zeros.
        """
        with self._changing:
            return self._of_live(self._learn_batch(X, y, w, predicting=True))[1]

    def _learn_batch(self, messages: Any, y: Iterable[Any], w: Any, predicting: bool) -> Array:
        batch, labels = self._reader.many(messages), as_list(y, "labels")
        if len(labels) != batch.size:
            raise InputError(f"there are {batch.size} messages but {len(labels)} labels")
        weights = _checked_weights(w, batch.size)
        with self._changing, self._using:
            numbers = self._classes.number_all(labels)
            before = np.zeros((batch.size * predicting, len(self._classes.labels)))
            for chunk, features in batch.in_order():
                self._learn(features, numbers[chunk], weights[chunk], before[chunk])
        return before

    def _fill(self, learn: Callable[[int], tuple[int, int]]) -> None:
        """Run a kernel that returns where it stopped and how many more cells it needs."""
        done, needed = learn(0)
        while needed:
            if not self._table.grow(needed):
                self._evict(needed)
            done, needed = learn(done)

    def _evict(self, needed: int) -> None:
        before = self.evicted
        self.evicted += self._table.evict(needed)
        if self.evicted.bit_length() > before.bit_length():
            log.warning(
                "The model is at its memory ceiling of %.0f MB, and has evicted %s rare features.",
                memory_bytes(self.memory) / 1e6,
                f"{self.evicted:,}",
            )

    # Predicting

    def predict_proba_one(self, x: Any, **kwargs: Any) -> dict[Any, float]:
        features = self._reader.one(x)
        with self._using:
            probabilities = np.zeros((1, len(self._classes.labels)))
            self._score(features, probabilities, np.empty(1, np.int64))
            classes, probabilities = self._of_live(probabilities)
        return dict(zip(classes, probabilities.tolist()[0], strict=True))

    def score_many(self, X: Any) -> Scores:
        batch = self._reader.many(X)
        with self._using:
            probabilities = np.zeros((batch.size, len(self._classes.labels)))
            known = np.zeros(batch.size, np.int64)
            batch.in_parallel(lambda at, found: self._score(found, probabilities[at], known[at]))
            return Scores(*self._of_live(probabilities), known)

    def predict_proba_many(self, X: Any) -> Any:
        """An array whose columns follow `classes`, or a DataFrame if `X` came from pandas."""
        classes, probabilities, _ = self.score_many(X)
        if _is_pandas(X):
            import pandas as pd

            return pd.DataFrame(probabilities, index=X.index, columns=classes)
        return probabilities

    def predict_many(self, X: Any) -> Any:
        """An array of labels, or a Series if `X` came from pandas."""
        classes, probabilities, _ = self.score_many(X)
        if not classes:
            labels = np.full(len(probabilities), None)
        else:
            alike = {type(label) for label in classes} in ({int}, {bool})
            labels = np.array(classes, None if alike else object)[probabilities.argmax(axis=1)]
        if _is_pandas(X):
            import pandas as pd

            return pd.Series(labels, index=X.index)
        return labels

    def _of_live(self, probabilities: Array) -> tuple[list[Label], Array]:
        live, labels = self._classes.live(), self._classes.labels
        if len(live) == len(labels):
            return labels[:], probabilities
        return [labels[number] for number in live], probabilities[:, live]

    # Looking inside

    @property
    def classes(self) -> list[Label]:
        """The labels learned so far, in the order first seen."""
        return list(self.class_weights)

    @property
    def class_count(self) -> int:
        return len(self._classes.live())

    @property
    def class_weights(self) -> dict[Label, float]:
        with self._using:
            labels, totals = self._of_live(self._classes.totals)
            return dict(zip(labels, totals[WEIGHT].tolist(), strict=True))

    @property
    def ready(self) -> bool:
        """Whether two classes have five labels each, the least to act on."""
        with self._using:
            return int(np.count_nonzero(self._classes.totals[LABELS] >= READY_LABELS)) >= 2

    @property
    def feature_count(self) -> int:
        return self._table.features

    @property
    def memory_used(self) -> int:
        """Bytes of the ceiling in use."""
        return self._table.nbytes

    @property
    def settings(self) -> dict[str, Any]:
        """The model's name and arguments as plain data, equal for models that behave alike."""
        labels = None if self.labels is None else sorted(map(class_name, self.labels))
        return {"model": type(self).__name__, "memory": memory_bytes(self.memory), "labels": labels}

    # Saving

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
            state = {"classes": self._classes.labels, "evicted": self.evicted}
            header = {"settings": self.settings, "state": state, "stream": stream}
            return container.write(put, header, {**self._arrays(), "table": self._table.words()})

    def _arrays(self) -> dict[str, Array]:
        """The state beside the table. Its shapes follow from the settings and the classes."""
        return {"totals": self._classes.totals}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(**settings)

    def restore(self, state: dict[str, Any], sections: dict[str, container.Section]) -> None:
        """Fill a new model from a model file."""
        self._classes.number_all(state["classes"])
        self.evicted = int(state["evicted"])
        for name, array in self._arrays().items():
            sections[name].read_into(array)
        if (self._classes.totals[: LABELS + 1] < 0).any():
            raise DamagedFileError("it holds negative totals")
        self._table.restore(sections["table"], len(self._classes.labels))

    def __reduce__(self) -> tuple[Any, ...]:
        file = io.BytesIO()
        self.write(file.write, None)
        return _unpickle, (type(self), self._get_params(), file.getvalue())

    # river's conventions

    @property
    def _multiclass(self) -> bool:
        return True

    @property
    def _raw_memory_usage(self) -> int:
        return self.memory_used

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        if not include_attributes:
            return super().clone(new_params)
        _, (kind, params, data) = self.__reduce__()
        return _unpickle(kind, params | (new_params or {}), data)  # type: ignore[return-value]


def _unpickle(kind: type[Model], params: dict[str, Any], data: bytes) -> Model:
    model = kind(**params)
    header, sections, _ = container.read(io.BytesIO(data))
    model.restore(header["state"], sections)
    return model


def _is_pandas(messages: Any) -> bool:
    return hasattr(messages, "iloc")


_UNIT_WEIGHT = np.ones(1)


def _checked_weight(weight: Any) -> Array:
    return _UNIT_WEIGHT if weight == 1 else _checked_weights(weight, 1)


def _checked_weights(weights: Any, count: int) -> Array:
    try:
        checked = np.full(count, 1.0 if weights is None else weights, np.float64)
    except (TypeError, ValueError):
        raise InputError("give one weight, or a number for each message") from None
    if not ((checked >= 0) & (checked <= MAX_WEIGHT)).all():
        raise InputError(f"a weight must be a number from 0 to {MAX_WEIGHT:g}")
    return checked
