"""How soon a label, or feedback by id, shows in an idle worker's predictions."""

import random
import subprocess
import sys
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
from .topics import Topics, broker_topics

TITLE = "From a label to a changed prediction"
METHOD = """\
An idle worker has learned the first half of a set, and predicts one more message. Its label is then
sent whole to the labeled topic, or by id to the feedback topic. The message is sent again and again
until a prediction comes back from a model that holds the label. That round trip is included."""

_PATIENCE = 180  # Long enough to compile kernels.
_JOBS = ("labeled", "unlabeled", "output", "feedback", "dead-letters")


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    with broker_topics() as topics:
        rows = [
            [data.name, client, job, *(f"{ms:,.0f}" for ms in np.percentile(times, [50, 95]))]
            for data in load_texts(names, plan.records)
            for client in ("confluent", "kafka-python")
            for job, times in _measure(topics, client, data, plan.single_records // 25).items()
        ]
    yield table(TITLE, METHOD, ["Data", "Client", "Topic", "Median ms", "95% ms"], rows)


def _measure(topics: Topics, client: str, data: DataSet, rounds: int) -> dict[str, list[float]]:
    progress(f"Timing labels with {client} on {data.name}")
    records = [{"text": t, "label": y} for t, y in zip(data.messages, data.labels, strict=True)]
    learned = len(records) // 2
    with ExitStack() as stack:
        first = {"labeled": map(msgspec.json.encode, records[:learned])}
        names = {job: stack.enter_context(topics.new(first.get(job, ()))) for job in _JOBS}
        command = [sys.executable, "-m", "streamnb.consumers", "run", "--client", client]
        command += ["--state", stack.enter_context(tempfile.TemporaryDirectory())]
        command += ["--bootstrap", topics.bootstrap, *(f"--{j}={n}" for j, n in names.items())]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        user = stack.enter_context(closing(_User(topics.bootstrap, names)))

        times: dict[str, list[float]] = {"labeled": [], "feedback": []}
        pauses = random.Random(0)
        for job in [*times] * (rounds + 1):
            record = records[learned] | {"id": f"m{learned}"}
            message = {"id": record["id"], "text": record["text"]}
            user.labels_behind(message)
            time.sleep(pauses.uniform(0.05, 0.15))  # To meet the worker at any point of its polls.
            start = time.perf_counter()
            user.send(job, record if job == "labeled" else {**record, "text": None})
            while user.labels_behind(message) == learned:
                if time.perf_counter() - start > _PATIENCE:
                    raise SystemExit(f"a label sent to the {job} topic was never learned")
            times[job].append(1000 * (time.perf_counter() - start))
            learned += 1
    return {job: found[1:] for job, found in times.items()}  # The first round is a warm-up.


class _User:
    def __init__(self, bootstrap: str, names: dict[str, str]) -> None:
        self._names = names
        broker = {"bootstrap.servers": bootstrap}
        self._producer = Producer(broker | {"linger.ms": 0})
        self._consumer = Consumer(broker | {"group.id": "bench", "enable.auto.commit": False})
        self._consumer.assign([TopicPartition(names["output"], 0, 0)])

    def send(self, job: str, record: dict[str, Any]) -> None:
        self._producer.produce(self._names[job], msgspec.json.encode(record))

    def labels_behind(self, message: dict[str, Any]) -> int:
        """Have a message predicted, and return how many labels its model had read."""
        self.send("unlabeled", message)
        if (answer := self._consumer.poll(_PATIENCE)) is None:
            raise SystemExit("the worker has stopped predicting")
        return int(msgspec.json.decode(answer.value())["model"].rpartition(":")[2])

    def close(self) -> None:
        self._producer.flush()
        self._consumer.close()
