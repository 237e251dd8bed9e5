"""What the guarantees cost: transactions, catching up, checkpoints and restarts."""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import msgspec

from ..data import DataSet, load_texts
from ..plan import Plan
from ..report import progress, speed_cells, speed_columns, table
from .checkpoints import checkpoint_pause, while_running
from .throughput import CONTENDERS, labeled_values, unlabeled_values
from .topics import Topics, broker_topics
from .watch import steady_speed, watch

STREAMNB = [sys.executable, "-m", "streamnb.consumers"]
MODES = {"default": [], "--exactly-once": ["--exactly-once"]}


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    with broker_topics() as topics:
        sets = list(load_texts(names, plan.records))
        served = [row for data in sets for row in _serve(topics, data, plan)]
        yield table(
            "Exactly once, and restarts",
            "The rate is measured as under Through Kafka; the ratio is the default's over the "
            "row's. The worker is then killed with SIGKILL, and timed from its next start until a "
            "new prediction reaches the output topic.",
            ["Data", "Client", "Mode", *speed_columns("Messages"), "Restart, s"],
            served,
        )
        yield table(
            "Catching up",
            "The same records, repeated under distinct ids, from a file and from a topic. Each "
            "time is the whole command's, with its start and its checkpoint, in the median turn.",
            ["Data", "Command", "Labels / s", "Share of learn's"],
            [row for data in sets for row in _catch_up(topics, data, plan)],
        )
        yield checkpoint_pause(topics, plan)


@contextmanager
def _worker(topics: Topics, labeled: str, source: str) -> Iterator[tuple[list[str], str]]:
    """The command of a new worker, and its output topic."""
    with topics.new() as output, topics.new() as dead, tempfile.TemporaryDirectory() as state:
        command = [*STREAMNB, "run", "--bootstrap", topics.bootstrap, "--labeled", labeled]
        command += ["--unlabeled", source, "--output", output, "--dead-letters", dead]
        yield [*command, "--state", state], output


def _serve(topics: Topics, data: DataSet, plan: Plan) -> Iterator[list[str]]:
    cut = len(data.labels) * 4 // 5
    with (
        topics.new(labeled_values(data.part(slice(cut)))) as labeled,
        topics.new(unlabeled_values(data.messages[cut:], plan)) as source,
    ):

        def measure(client: str, mode: str):
            progress(f"Timing {client}, {mode}, on {data.name}")
            with _worker(topics, labeled, source) as (command, output):
                command += ["--client", client, *MODES[mode]]
                total = topics.size(source)
                samples = watch(command, lambda: topics.size(output), total, plan.watch_seconds)
                topics.add(source, [b'{"text": "so that there is work left"}'])
                time.sleep(1)  # A commit that was under way must not pass for a new prediction.
                wait = partial(topics.first, output, topics.size(output))
                seconds = while_running(command, partial(_seconds, wait))
            return steady_speed(samples), seconds

        for client in CONTENDERS:
            found = {mode: measure(client, mode) for mode in MODES}
            for mode, (speed, seconds) in found.items():
                cells = speed_cells(speed, found["default"][0])
                yield [data.name, client, mode, *cells, f"{seconds:.1f}"]


def _catch_up(topics: Topics, data: DataSet, plan: Plan) -> Iterator[list[str]]:
    size = statistics.mean(len(text.encode()) for text in data.messages) + 50
    count = min(plan.topic_records, int(plan.topic_bytes / size))
    examples = itertools.cycle(zip(data.messages, data.labels, strict=True))
    values = [
        msgspec.json.encode({"id": f"l{number}", "text": text, "label": label})
        for number, (text, label) in zip(range(count), examples, strict=False)
    ]
    with topics.new(values) as labeled, tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "labels.jsonl")).write_bytes(b"\n".join(values))
        progress(f"Timing the ways to catch up on {data.name}")
        turns = [_time_each_way(topics, labeled, file) for _ in range(plan.turns)]
    rates = {name: count / statistics.median(turn[name] for turn in turns) for name in turns[0]}
    for name, rate in rates.items():
        yield [data.name, name, f"{rate:,.0f}", f"{rate / rates['learn']:.0%}"]


def _time_each_way(topics: Topics, labeled: str, file: Path) -> dict[str, float]:
    with (
        topics.new() as source,
        tempfile.TemporaryDirectory() as folder,
        _worker(topics, labeled, source) as (worker, _),
    ):
        replay = [*STREAMNB, "replay", "--bootstrap", topics.bootstrap, "--labeled", labeled]
        commands = {
            "learn": [*STREAMNB, "learn", str(file), "--state", f"{folder}/learned"],
            "run --until-caught-up": [*worker, "--until-caught-up"],
            "replay": [*replay, "--state", f"{folder}/replayed"],
        }
        return {
            name: _seconds(partial(subprocess.run, command, check=True, capture_output=True))
            for name, command in commands.items()
        }


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
