"""The textbook models beside their namesakes in river and scikit-learn."""

import gzip
import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from river import datasets, feature_extraction, naive_bayes
from sklearn.naive_bayes import BernoulliNB

import streamnb

from . import data
from .models import ScikitLearn
from .plan import Plan
from .report import progress, table

_ROUNDS = 5
_PREDICTED = 100  # river walks its whole vocabulary for each, in two of its models.
_UNIT = "Microseconds a message, in the best round. The ratio is the peer's time over streamnb's."
_COLUMNS = ["Data", "Model", "Learn", "Peer", "Ratio", "Predict", "Peer", "Ratio"]


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    progress("Timing the textbook models")
    rounds = _ROUNDS if plan.repeat_seconds else 1
    rows = [
        [
            name,
            model,
            *_cells(_singly(streamnb, model, *task), _singly(naive_bayes, model, *task), rounds),
        ]
        for name, model, *task in _single_tasks(names, plan)
    ]
    yield table("Textbook models, one dict at a time, against river", _UNIT, _COLUMNS, rows)

    rows = []
    for name, messages, labels in data.load_texts(names, plan.records):
        ours = _in_batch(streamnb.MultinomialNB, "learn_many", "predict_proba_many")
        theirs = _in_batch(partial(ScikitLearn, sorted(set(labels))), "learn_many", "predict_many")
        timers = [partial(timer, messages, labels, messages) for timer in (ours, theirs)]
        rows.append([name, "MultinomialNB, from text", *_cells(*timers, rounds)])
    if data.FOLDER and plan.records is None:
        task = *_digits("train"), _digits("t10k")[0]
        ours = _in_batch(streamnb.BernoulliNB, "learn_many", "predict_many")
        timers = [
            partial(timer, *task) for timer in (ours, _in_batch(BernoulliNB, "fit", "predict"))
        ]
        rows.append(["MNIST", "BernoulliNB", *_cells(*timers, rounds)])
    yield table("Textbook models, in one batch, against scikit-learn", _UNIT, _COLUMNS, rows)


Timer = Callable[[], tuple[float, float]]  # Seconds a message, to learn and to predict.


def _single_tasks(names: Sequence[str], plan: Plan) -> Iterator[tuple[Any, ...]]:
    for name, texts, labels in data.load_texts(names[:1], plan.single_records):
        counts = list(map(feature_extraction.BagOfWords().transform_one, texts))
        for model in ("MultinomialNB", "BernoulliNB", "ComplementNB"):
            yield name, model, counts, labels
    for table_set, model in (
        (datasets.Phishing(), "CategoricalNB"),
        (datasets.Phishing(), "GaussianNB"),
        (datasets.ImageSegments(), "GaussianNB"),
    ):
        yield (
            type(table_set).__name__,
            model,
            *zip(*table_set.take(plan.single_records), strict=True),
        )


def _singly(package: Any, name: str, messages: Sequence[Any], labels: Sequence[Any]) -> Timer:
    def timer() -> tuple[float, float]:
        model, queries = getattr(package, name)(), messages[:_PREDICTED]
        start = time.perf_counter()
        for message, label in zip(messages, labels, strict=True):
            model.learn_one(message, label)
        getattr(model, "classes", None)  # Makes streamnb learn the labels that still wait.
        learned = time.perf_counter()
        for message in queries:
            model.predict_proba_one(message)
        return (learned - start) / len(labels), (time.perf_counter() - learned) / len(queries)

    return timer


def _in_batch(make: Callable[[], Any], learn: str, predict: str) -> Callable[..., Any]:
    def timer(messages: Any, labels: Any, queries: Any) -> tuple[float, float]:
        model, start = make(), time.perf_counter()
        getattr(model, learn)(messages, labels)
        learned = time.perf_counter()
        getattr(model, predict)(queries)
        return (learned - start) / len(labels), (time.perf_counter() - learned) / len(queries)

    return timer


def _cells(ours: Timer, theirs: Timer, rounds: int) -> list[str]:
    best = np.full((2, 2), math.inf)
    for _ in range(rounds + 1):  # The first round also loads compiled code.
        best = np.minimum(best, [ours(), theirs()])
    return [
        cell
        for our, their in 1e6 * best.T
        for cell in (f"{our:,.2f}", f"{their:,.2f}", f"{their / our:,.1f}x")
    ]


def _digits(part: str) -> tuple[Any, Any]:
    def read(name: str, header: int) -> Any:
        with gzip.open(Path(data.FOLDER or "", "mnist", f"{part}-{name}-ubyte.gz")) as file:
            return np.frombuffer(file.read(), np.uint8, offset=header)

    pixels = read("images-idx3", 16).reshape(-1, 784)
    return (pixels > 128).astype(np.uint8), read("labels-idx1", 8)
