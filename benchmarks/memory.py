"""Memory and speed under the ceiling, each in a process of its own."""

import logging
import multiprocessing
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import psutil

import streamnb

from .plan import Plan
from .report import progress, table

_BATCH = 2000
_WORDS = 17  # With their prefixes and pairs, 50 features, of which 33 can hardly repeat.
_FLOOD = """\
`Classifier(memory="64MB")` learns messages of random words, with ids, so that nearly every feature
is new. Peak resident memory is the whole process's. The rate is since the row above."""
_CLASSES = """\
The default model learns short messages with ids. Each has eight words of a shared Zipf vocabulary
of 50,000, and four of the 30 that belong to its class."""


def run(_: Sequence[str], plan: Plan) -> Iterator[str]:
    progress("Filling models to their ceilings")
    messages = plan.topic_records if plan.records is None else 10 * _BATCH
    columns = ["Features offered", "Evicted", "Peak MB", "Features / s"]
    yield table(
        "A flood of features", _FLOOD, columns, _apart(_flood, 3 * messages + messages // 10)
    )
    columns = ["Messages", "Model MB", "Evicted", "Peak MB", "Accuracy on new messages"]
    yield table("A thousand classes", _CLASSES, columns, _apart(_thousand_classes, messages))


def _apart(work: Any, messages: int) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, messages).result()


class _Learning:
    """Feeds a model, and keeps the time that took and the most memory seen after any batch."""

    def __init__(self, **settings: Any) -> None:
        logging.disable()
        streamnb.Classifier().label_many(["warm up"], ["a"], [0])
        self.model = streamnb.Classifier(**settings)
        self.messages, self.seconds = 0, 0.0
        self.peak = psutil.Process().memory_info().rss

    def feed(self, texts: list[str], labels: Any) -> None:
        ids, start = range(self.messages, self.messages + len(texts)), time.perf_counter()
        self.model.label_many(texts, labels.tolist(), list(map(str, ids)))
        self.seconds += time.perf_counter() - start
        self.messages += len(texts)
        self.peak = max(self.peak, psutil.Process().memory_info().rss)


def _random_words(rng: np.random.Generator, *shape: int) -> Any:
    """Words of eight letters and a space, as bytes."""
    letters = rng.integers(ord("a"), ord("z") + 1, (*shape, 9), np.uint8)
    letters[..., -1] = ord(" ")
    return letters


def _texts(words: Any) -> list[str]:
    return [message.tobytes().decode() for message in words]


def _flood(messages: int) -> list[list[str]]:
    rng, learning = np.random.default_rng(0), _Learning(memory="64MB")
    rows = [["0", "0", f"{learning.peak / 1e6:.0f}", ""]]
    for until in (8 * _BATCH, messages // 4, messages // 2, messages):
        start, learning.seconds = learning.messages, 0.0
        while learning.messages < max(until, start + 1):
            learning.feed(_texts(_random_words(rng, _BATCH, _WORDS)), rng.integers(0, 2, _BATCH))
        features = 3 * _WORDS - 1
        rate = features * (learning.messages - start) / learning.seconds
        figures = features * learning.messages, learning.model.evicted, learning.peak / 1e6, rate
        rows.append([f"{figure:,.0f}" for figure in figures])
    return rows


def _thousand_classes(messages: int) -> list[list[str]]:
    rng, learning = np.random.default_rng(0), _Learning()
    vocabulary, zipf = _random_words(rng, 50_000), 1 / np.arange(1, 50_001)
    own = rng.integers(0, 50_000, (1000, 30))

    def draw() -> tuple[list[str], Any]:
        labels = rng.integers(0, 1000, _BATCH)
        shared = rng.choice(50_000, (_BATCH, 8), p=zipf / zipf.sum())
        words = np.hstack([shared, own[labels[:, None], rng.integers(0, 30, (_BATCH, 4))]])
        return _texts(vocabulary[rng.permuted(words, axis=1)]), labels

    while learning.messages < messages:
        learning.feed(*draw())
    model, (texts, labels) = learning.model, draw()
    figures = messages, model.memory_used / 1e6, model.evicted, learning.peak / 1e6
    accuracy = np.mean(model.predict_many(texts) == labels)
    return [[*(f"{figure:,.0f}" for figure in figures), f"{accuracy:.1%}"]]
