"""The time from producing a message to reading its prediction, at steady rates."""

import itertools
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import Any

import msgspec
import numpy as np
from confluent_kafka import Consumer, Producer, TopicPartition

from ..data import DataSet, load_texts
from ..plan import Plan
from ..report import progress, table
from .throughput import command_for, labeled_values
from .topics import Topics, broker_topics

TITLE = "From a message to its prediction"
METHOD = """\
One program sends at a steady rate and reads the output topic. The first second is left out. Both
loops use confluent-kafka and linger 1 ms. One pause of the broker spoils a turn's 99th percentile,
so the loops take turns, and the median turn counts."""
_MODELS = ("streamnb", "no model")
_PATIENCE = 180  # Long enough to compile kernels.


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    with broker_topics() as topics:
        rows = [
            row
            for data in load_texts(names, plan.records)
            for rate in (1000, 10_000)
            for row in _compare(topics, data, rate, plan)
        ]
    columns = ["Data", "Messages / s", "Model", "Median ms", "99% ms", "Range of 99%"]
    yield table(TITLE, METHOD, columns, rows)


def _compare(topics: Topics, data: DataSet, rate: int, plan: Plan) -> Iterator[list[str]]:
    turns = [
        [_percentiles(topics, data, model, rate, plan) for model in _MODELS]
        for _ in range(plan.rounds)
    ]
    for model, *its in zip(_MODELS, *turns, strict=True):
        medians, tails = 1000 * np.transpose(its)
        cells = [f"{np.median(each):.1f}" for each in (medians, tails)]
        yield [data.name, f"{rate:,}", model, *cells, f"{min(tails):.0f} to {max(tails):.0f}"]


def _percentiles(topics: Topics, data: DataSet, model: str, rate: int, plan: Plan) -> Any:
    progress(f"Timing {model} at {rate:,} a second")
    with ExitStack() as stack:
        labeled = stack.enter_context(topics.new(labeled_values(data)))
        source, output, dead = (stack.enter_context(topics.new()) for _ in range(3))
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        command = command_for(
            topics, "confluent", model, data, folder, (labeled, source, output, dead)
        )
        stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        broker = {"bootstrap.servers": topics.bootstrap}
        consumer = stack.enter_context(closing(Consumer(broker | {"group.id": "bench"})))
        consumer.assign([TopicPartition(output, 0, 0)])
        producer = Producer(broker | {"linger.ms": 0})
        producer.produce(source, b'{"id": "first", "text": "hello"}')
        if consumer.poll(_PATIENCE) is None:
            raise SystemExit(f"{model} never answered")
        delays = _delays(producer, consumer, source, data, rate, 1 + plan.watch_seconds)
        producer.flush()
    return np.percentile(delays[rate:], [50, 99])


def _delays(
    producer: Any, consumer: Any, source: str, data: DataSet, rate: int, seconds: float
) -> Any:
    texts = itertools.islice(itertools.cycle(data.messages), int(rate * seconds))
    values = [msgspec.json.encode({"id": str(n), "text": text}) for n, text in enumerate(texts)]
    sent: list[float] = []
    read: list[float] = []  # One partition keeps the order, so the two lists line up.
    start = time.perf_counter()
    while len(read) < len(values):
        now = time.perf_counter()
        if now - start > _PATIENCE:
            raise SystemExit("predictions have stopped")
        for value in values[len(sent) : int((now - start) * rate)]:
            producer.produce(source, value)
            sent.append(now)
        if consumer.poll(0.001) is not None:
            count = 1 + len(consumer.consume(1000, 0))
            read += [time.perf_counter()] * count
    return np.subtract(read, sent)
