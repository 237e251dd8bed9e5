"""`streamnb run` beside hand-written loops, each draining the same full topic."""

import itertools
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from ..data import DataSet, load_texts
from ..plan import Plan
from ..report import Speed, middle, progress, speed_cells, speed_columns, table
from .topics import Topics, broker_topics
from .watch import WARM_UP_SHARE, steady_speed, watch

CONTENDERS = {
    "confluent": ["streamnb", "scikit-learn", "VW", "no model"],
    "kafka-python": ["streamnb", "river", "no model"],
}
FIELDS = {"id", "status", "label", "probability", "probabilities", "model", "origin"}
TITLE = "Through Kafka"
METHOD = f"""\
Each model learns the first 80% of a set, and then predicts the rest, repeated under distinct ids,
from a full topic. All write the same JSON fields. The rate is the growth of the output topic after
its first {WARM_UP_SHARE:.0%}, so start-up counts for nobody, in the median of the turns. CPU time
is the program's, without the broker's. The ratio is streamnb's rate over the row's, with the same
client."""


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    with broker_topics() as topics:
        sets = load_texts(names, plan.records)
        rows = [row for data in sets for row in _compare(topics, data, plan)]
    yield table(TITLE, METHOD, ["Data", "Client", "Model", *speed_columns("Messages")], rows)


def _compare(topics: Topics, data: DataSet, plan: Plan) -> Iterator[list[str]]:
    cut = len(data.labels) * 4 // 5
    training = data.part(slice(cut))
    with (
        topics.new(labeled_values(training)) as labeled,
        topics.new(unlabeled_values(data.messages[cut:], plan)) as source,
    ):

        def measure(client: str, model: str) -> Speed | None:
            progress(f"Timing {client} with {model} on {data.name}")
            with topics.new() as output, topics.new() as dead, tempfile.TemporaryDirectory() as tmp:
                names = labeled, source, output, dead
                samples = watch(
                    command_for(topics, client, model, training, tmp, names),
                    lambda: topics.size(output),
                    topics.size(source),
                    plan.watch_seconds,
                )
                first = msgspec.json.decode(topics.first(output))
            if first.keys() != FIELDS or first["label"] not in training.classes:
                raise SystemExit(f"{client} with {model} wrote {first}, which is not comparable")
            return steady_speed(samples)

        measure("confluent", "no model")  # Warms up the broker's JIT compiler and page cache.
        for client, models in CONTENDERS.items():
            turns = [[measure(client, model) for model in models] for _ in range(plan.turns)]
            speeds = {model: middle(its) for model, *its in zip(models, *turns, strict=True)}
            for model, speed in speeds.items():
                yield [data.name, client, model, *speed_cells(speed, speeds["streamnb"])]


def command_for(
    topics: Topics, client: str, model: str, training: DataSet, folder: str, names: Sequence[str]
) -> list[str]:
    """`names` are the labeled, unlabeled, output and dead letter topics."""
    labeled, source, output, dead = names
    if model == "streamnb":
        command = ["streamnb.consumers", "run", "--bootstrap", topics.bootstrap]
        command += ["--labeled", labeled, "--unlabeled", source, "--output", output]
        command += ["--dead-letters", dead, "--state", folder, "--client", client]
    else:
        file = Path(folder, "training.json")
        file.write_bytes(msgspec.json.encode(training))
        command = ["benchmarks.kafka.peer", client, model, str(file)]
        command += [topics.bootstrap, source, output]
    return [sys.executable, "-m", *command]


def labeled_values(data: DataSet) -> Iterator[bytes]:
    for number, (text, label) in enumerate(zip(data.messages, data.labels, strict=True)):
        yield msgspec.json.encode({"id": f"l{number}", "text": text, "label": label})


def unlabeled_values(texts: Sequence[str], plan: Plan) -> Iterator[bytes]:
    room = plan.topic_bytes
    for number, text in zip(range(plan.topic_records), itertools.cycle(texts)):
        value = msgspec.json.encode({"id": f"m{number}", "text": text})
        if (room := room - len(value)) < 0:
            return
        yield value
