"""How a model goes into a model file and comes back. Copies and pickles take the same way."""

import abc
import io
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

from streamnb.errors import DamagedFileError, ModelFileError
from streamnb.jit import Array
from streamnb.models.state import ModelState
from streamnb.statistics.classes import LABELS, MASS, WEIGHT
from streamnb.storage import checkpoint, container

Sections = Mapping[str, container.Section]
State = TypeVar("State", bound="StoredModel")


class StoredModel(ModelState):
    @abc.abstractmethod
    def _arrays(self) -> dict[str, Array]:
        """The statistics to save."""

    @abc.abstractmethod
    def _restore(self, sections: Sections) -> None:
        """Read what `_arrays` gave, and check that it is safe for the kernels."""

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


def _rebuild(kind: type[State], params: dict[str, Any], data: bytes) -> State:
    model = kind(**params)
    header, sections, _ = container.read(io.BytesIO(data))
    model.restore(header["state"], sections)
    return model
