"""Records into a model and predictions out of it, the same for files and topics."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec
import numpy as np

from streamnb.errors import InputError
from streamnb.models.base import Model, Scores
from streamnb.statistics.classes import class_name

from .records import Example, Record, Rejection, Scalar

LIKELIEST_CLASSES = 5

_MAX_SCORES = 1 << 21  # Bounds the probabilities in memory at once, however many classes.

Result = TypeVar("Result")


class Prediction(msgspec.Struct, gc=False, omit_defaults=True):
    id: Scalar
    status: str
    label: str | None
    probability: float | None
    probabilities: dict[str, float]
    model: str
    origin: str


_encoder = msgspec.json.Encoder()
encode_lines = _encoder.encode_lines


def encode_each(predictions: Sequence[Prediction]) -> list[bytes]:
    return list(map(_encoder.encode, predictions))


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
) -> tuple[list[tuple[slice, Result]], list[Rejection]]:
    """Apply `work` to a batch, halving around any record that the model refuses.

    That is safe because a refused call changes nothing, and batch size never changes a result.
    """
    done: list[tuple[slice, Result]] = []
    rejected: list[Rejection] = []

    def attempt(start: int, stop: int) -> None:
        try:
            done.append((slice(start, stop), work(slice(start, stop))))
        except InputError as error:
            if stop - start == 1:
                rejected.append((start, str(error)))
            else:
                attempt(start, (start + stop) // 2)
                attempt((start + stop) // 2, stop)

    size = _MAX_SCORES // max(model.class_count, 256)
    for start in range(0, count, size):
        attempt(start, min(start + size, count))
    return done, rejected


def columns_of(examples: Sequence[Example]) -> tuple[list[Any], list[Any], list[float]]:
    """The messages, labels and weights that `learn_many` takes."""
    weights = [1.0 if example.weight is None else example.weight for example in examples]
    return messages_of(examples), [example.label for example in examples], weights


def teach(model: Model, examples: Sequence[Example]) -> list[Rejection]:
    """Learn the examples in order, except those that the model refuses."""
    return in_parts(model, len(examples), lambda at: model.learn_many(*columns_of(examples[at])))[1]


def predict(
    model: Model, records: Sequence[Record], origins: Sequence[str], version: str
) -> tuple[list[Prediction], list[Rejection]]:
    """A prediction for each record in order, except those that the model refuses."""

    def work(at: slice) -> list[Prediction]:
        scores = model.score_many(messages_of(records[at]))
        pairs = zip(records[at], origins[at], strict=True)
        ids = [origin if record.id is None else record.id for record, origin in pairs]
        columns = _verdicts(scores) if model.ready else _NOT_READY
        return list(map(Prediction, ids, *columns, itertools.repeat(version), origins[at]))

    done, rejected = in_parts(model, len(records), work)
    return [prediction for _, part in done for prediction in part], rejected


_NOT_READY: tuple[Any, ...] = tuple(map(itertools.repeat, ("not_ready", None, None, {})))


def _verdicts(scores: Scores) -> tuple[Any, ...]:
    """The status, label, probability and likeliest classes of each message, as columns."""
    order = np.argsort(-scores.probabilities, axis=1, kind="stable")[:, :LIKELIEST_CLASSES]
    names = np.array([class_name(label) for label in scores.classes], object)[order]
    chances = np.take_along_axis(scores.probabilities, order, axis=1)
    statuses = ["ok" if known else "no_evidence" for known in scores.known.tolist()]
    likeliest = map(dict, map(zip, names.tolist(), chances.tolist()))
    return statuses, names[:, 0].tolist(), chances[:, 0].tolist(), likeliest
