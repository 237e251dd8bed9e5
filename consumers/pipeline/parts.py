"""Calls a model on a batch of records, of which it may refuse some."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from streamnb.errors import InputError
from streamnb.models.base import Model

from ..records import Record, Scalar

_MAX_SCORES = 1 << 21  # Bounds the probabilities in memory at once, however many classes.

Result = TypeVar("Result")


def messages_of(records: Sequence[Record]) -> list[Any]:
    return [r.text if r.features is None else _with_text(r.features, r.text) for r in records]


def _with_text(features: dict[str, Scalar], text: str | None) -> dict[str, Scalar]:
    if text is None:
        return features
    if "text" in features:  # The record's own text has that name.
        features = {"features.text" if name == "text" else name: v for name, v in features.items()}
    return {"text": text, **features}


def in_parts(
    model: Model, count: int, work: Callable[[slice], Result]
) -> Iterator[tuple[slice, Result | InputError]]:
    """Each part of a batch with its result, in order. A refused record is a part by itself.

    Halving around it is safe, because a refused call changes nothing and batch size never
    changes a result.
    """
    size = _MAX_SCORES // max(model.class_count, 256)
    waiting = [slice(start, min(start + size, count)) for start in range(0, count, size)][::-1]
    while waiting:
        part = waiting.pop()
        try:
            result = work(part)
        except InputError as error:
            if part.stop - part.start == 1:
                yield part, error
            else:
                middle = (part.start + part.stop) // 2
                waiting += [slice(middle, part.stop), slice(part.start, middle)]
        else:
            yield part, result
