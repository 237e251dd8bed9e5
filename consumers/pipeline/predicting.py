"""Predictions for unlabeled records."""

import collections
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from streamnb.decisions import LossTable
from streamnb.errors import InputError
from streamnb.explanation import Evidence
from streamnb.features.batch import overlapped
from streamnb.jit import Array
from streamnb.models.base import Model, Scores
from streamnb.statistics.classes import class_name

from ..records import Record, Rejection, Scalar
from .parts import in_parts, messages_of

LIKELIEST_CLASSES = 5

# While Python decodes one part and sends another, a thread scores the one between.
PART_RECORDS = 1000

_STATUSES = np.array(["no_evidence", "ok"], object)
_NOT_READY: tuple[Any, ...] = tuple(map(itertools.repeat, ("not_ready", None, None, {})))


class Prediction(msgspec.Struct, gc=False):
    id: Scalar
    status: str
    label: str | None
    probability: float | None
    probabilities: dict[str, float]
    model: str
    origin: str
    action: str | msgspec.UnsetType | None = msgspec.UNSET
    evidence: list[Evidence] | msgspec.UnsetType = msgspec.UNSET


Observer = Callable[[Sequence[Record], Sequence[str], Scores, bool], None]
"""Is shown each run of records with their origins and scores, and whether the model is ready."""


class Extras(NamedTuple):
    """What a prediction holds only when asked."""

    losses: LossTable | None = None
    explain: int = 0  # How many pieces of evidence.
    observer: Observer | None = None


_PLAIN = Extras()
_encoder = msgspec.json.Encoder()
encode_lines = _encoder.encode_lines


def encode_each(predictions: Sequence[Prediction]) -> list[bytes]:
    return list(map(_encoder.encode, predictions))


class Part(NamedTuple):
    rows: Sequence[int]  # The caller's numbers for the records.
    records: Sequence[Record]
    origins: Sequence[str]

    def split(self) -> Iterator["Part"]:
        for start in range(0, len(self.rows), PART_RECORDS):
            at = slice(start, start + PART_RECORDS)
            yield Part(self.rows[at], self.records[at], self.origins[at])


def predict(
    model: Model,
    parts: Iterable[Part],
    version: str,
    rejected: list[Rejection],
    extras: Extras = _PLAIN,
) -> Iterator[tuple[Sequence[int], list[Prediction]]]:
    """Runs of rows with their predictions, in order. Rows refused are added to `rejected`."""

    def score(job: tuple[Part, list[Any]]) -> list[tuple[slice, Scores | InputError]]:
        return list(in_parts(model, len(job[1]), lambda at: model.score_many(job[1][at])))

    ready, jobs = model.ready, ((part, messages_of(part.records)) for part in parts)
    runs = ((*job, *run) for job, scored in overlapped(score, jobs) for run in scored)
    for (rows, records, origins), messages, at, scores in runs:
        if isinstance(scores, InputError):
            rejected.append((rows[at.start], str(scores)))
            continue
        if extras.observer:
            extras.observer(records[at], origins[at], scores, ready)
        pairs = zip(records[at], origins[at], strict=True)
        ids = [origin if record.id is None else record.id for record, origin in pairs]
        columns = _verdicts(scores) if ready else _NOT_READY
        predictions = list(map(Prediction, ids, *columns, itertools.repeat(version), origins[at]))
        if extras.losses:
            actions = extras.losses.decide_many(scores.classes, scores.probabilities)
            for prediction, action in zip(predictions, actions, strict=True):
                prediction.action = action if prediction.status == "ok" else None
        if extras.explain:
            for prediction, message in zip(predictions, messages[at], strict=True):
                why = model.explain_one(message, limit=extras.explain) if ready else None
                prediction.evidence = why["evidence"] if why else []
        yield rows[at], predictions


def ranked(probabilities: Array) -> Array:
    """The likeliest classes, by rank and then by message. Among equals, the first class leads.

    A few passes for the largest take a tenth of the time of sorting 77 classes.
    """
    left, messages = probabilities.copy(), np.arange(len(probabilities))
    order = np.empty((min(LIKELIEST_CLASSES, left.shape[1]), len(left)), np.intp)
    for classes in order:
        left.argmax(axis=1, out=classes)
        left[messages, classes] = -1
    return order


def _verdicts(scores: Scores) -> tuple[Any, ...]:
    """The status, label, probability and likeliest classes of each message, as columns."""
    order = ranked(scores.probabilities)
    names = np.array([class_name(label) for label in scores.classes], object)[order].tolist()
    chances = np.take_along_axis(scores.probabilities.T, order, axis=0).tolist()
    # Filling the dicts a rank at a time is much quicker than one by one.
    likeliest = [{name: chance} for name, chance in zip(names[0], chances[0], strict=True)]
    for rank in range(1, len(names)):
        collections.deque(map(operator.setitem, likeliest, names[rank], chances[rank]), maxlen=0)
    return _STATUSES[np.minimum(scores.known, 1)].tolist(), names[0], chances[0], likeliest
