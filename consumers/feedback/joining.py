"""A piece of feedback and its message, as one labeled record."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from ..records import Example, Record, as_string
from .index import MessageIndex

Fetch = Callable[[Iterable[str]], dict[str, Record]]
"""Finds messages by their origins."""

_ORIGIN = re.compile(r"[^:]+:[0-9]+:[0-9]+")


class Feedback(Example, gc=False):
    """A label without its message. Any text that it carries is ignored."""

    text: Any = None
    features: Any = None
    origin: Any = None

    def __post_init__(self) -> None:
        # A user's own schema may mean something else by that name.
        if not (isinstance(self.origin, str) and _ORIGIN.fullmatch(self.origin)):
            self.origin = None
        if self.id is None and self.origin is None:
            raise ValueError("id is missing, and there is no origin such as topic:0:17")
        if self.label is None and not self.retract:
            raise ValueError("label is missing")


def join(
    pieces: Sequence[Feedback], index: MessageIndex | None, fetch: Fetch
) -> Iterator[Example | str]:
    """For each piece in order, its labeled record, or the reason why there is none."""
    # A prediction's id may be its origin, so an id that is not indexed is tried as one.
    names = [as_string(piece.id) if piece.origin is None else piece.origin for piece in pieces]
    indexed = [
        index.find(name) if index and piece.origin is None else []
        for piece, name in zip(pieces, names, strict=True)
    ]
    fetched = fetch(name for name, found in zip(names, indexed, strict=True) if not found)
    for piece, name, found in zip(pieces, names, indexed, strict=True):
        yield _labeled(piece, found or ([fetched[name]] if name in fetched else []))


def _labeled(piece: Feedback, messages: Sequence[Record]) -> Example | str:
    if len(messages) > 1:
        return "the id matches messages that differ; give the prediction's origin"
    if not messages and piece.origin is None:
        return "the id is unknown or expired; give the prediction's origin"
    if not messages:
        return "the origin is unknown or expired: the unlabeled topic has no message there"
    (message,) = messages
    named = piece.origin is not None and piece.id not in (None, piece.origin)
    if named and as_string(piece.id) != as_string(message.id):
        return "the message at that origin has another id"
    label = None if piece.retract else piece.label
    return Example(
        message.id, message.text, message.features, label, piece.weight, piece.source, piece.retract
    )
