"""Notices fields that are probably not being read as their sender means them."""

import warnings
from collections.abc import Sequence
from typing import Any

from streamnb.errors import FieldWarning
from streamnb.features.buffers import COUNTED
from streamnb.features.reader import Reader

_MAX_NAMES = 2000  # With more, names are data and not a schema.
_MAX_NAME_LENGTH = 200
_MAX_WARNINGS = 20
_INSPECTED_MESSAGES = 200
_TEXT_WORDS = 5
_TEXT_UNSPACED_CHARACTERS = 12


class FieldWatch:
    """Remembers the names of the fields learned. Texts of any field share the name "text"."""

    def __init__(self, reader: Reader) -> None:
        self.names: set[str] | None = set()
        self._reader = reader
        self._keys: set[Any] = set()  # Keys known to be among the names, as they were given.
        self._warned: set[str] = set()
        self._to_inspect = _INSPECTED_MESSAGES

    def is_routine(self, message: Any) -> bool:
        """A quick test that there is nothing to note in a message."""
        if type(message) is not dict:
            return "text" in self._keys or self.names is None
        return not self._to_inspect and (self.names is None or self._keys.issuperset(message))

    def learn(self, messages: Sequence[Any]) -> None:
        keys = self._new_keys(messages)
        self._keys |= keys
        self.add({self._name(key) for key in keys})

    def add(self, names: set[str] | None) -> None:
        if self.names is not None and names is not None:
            self.names |= names
        if names is None or len(self.names or ()) > _MAX_NAMES:
            self.names, self._keys = None, set()

    def predict(self, messages: Sequence[Any]) -> None:
        for key in self._new_keys(messages):
            if not self.names or self._name(key) in self.names:
                self._keys |= {key} if self.names else set()
            # Among counts a new name is only a new word, unless the model has met no names at all.
            elif self._reader.numbers != COUNTED or key == "text" or self.names == {"text"}:
                self._warn(key, "was never learned as a field; check its name")

    def no_column_is_known(self) -> None:
        self._warn(0, "and the other columns of this matrix were never learned; check their names")

    def _new_keys(self, messages: Sequence[Any]) -> set[Any]:
        kinds = set(map(type, messages))
        keys = {"text"} if kinds - {dict, type(None)} else set()
        if dict in kinds:
            dicts = messages if len(kinds) == 1 else [m for m in messages if type(m) is dict]
            self._inspect(dicts[: self._to_inspect])
            if self.names is not None:
                keys.update(*dicts)
        return set() if self.names is None else keys - self._keys

    def _name(self, key: Any) -> str:
        return "text" if str(key) in self._reader.text_fields else str(key)[:_MAX_NAME_LENGTH]

    def _inspect(self, messages: Sequence[dict[Any, Any]]) -> None:
        self._to_inspect -= len(messages)
        declared = self._reader.text_fields | self._reader.categorical
        for message in messages:
            for key, value in message.items():
                if isinstance(value, str) and _reads_like_text(value) and str(key) not in declared:
                    self._warn(
                        key,
                        "looks like free text but is read as one category; with a text model, "
                        "name it in text= or --text-field",
                    )

    def _warn(self, key: Any, problem: str) -> None:
        text = f"field {key!r:.80} {problem}"
        if text not in self._warned and len(self._warned) < _MAX_WARNINGS:
            self._warned.add(text)
            warnings.warn(text, FieldWarning, stacklevel=4)


def _reads_like_text(value: str) -> bool:
    start = value[:200]
    unspaced = sum(character >= "\u0e00" for character in start)
    return len(start.split()) >= _TEXT_WORDS or unspaced >= _TEXT_UNSPACED_CHARACTERS
