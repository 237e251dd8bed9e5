"""The speed of POST /predict, and what being watched costs a worker."""

import asyncio
import itertools
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress

import msgspec
import numpy as np

import streamnb

from ..data import DataSet, load_texts
from ..kafka.throughput import labeled_values, unlabeled_values
from ..kafka.topics import Topics, broker_topics
from ..kafka.watch import steady_speed, watch
from ..plan import Plan
from ..report import progress, table
from . import load

RATE = 1000
ARRAY = 1000
STREAMNB = [sys.executable, "-m", "streamnb.consumers"]
PREDICT_METHOD = f"""\
`streamnb serve` has learned the first 80% of a set, and a client on the same machine sends the
rest: singly at {RATE:,} requests a second, each timed from when it was due, and then in arrays of
{ARRAY:,}, one after another."""
COST_TITLE = "The cost of being watched"
COST_METHOD = """\
A worker drains a full topic, in turns without `--http` and with it. With it, a client makes the
page's requests and scrapes `/metrics`, each once a second. Rates are medians of the rounds."""


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    sets = list(load_texts(names, plan.records))
    columns = ["Data", "Median ms", "p99 ms", "Longest ms", "Messages / s in arrays"]
    yield table("POST /predict", PREDICT_METHOD, columns, [_predict(data, plan) for data in sets])
    with broker_topics() as topics:
        rows = [_cost(topics, data, plan) for data in sets]
    columns = ["Data", "Alone / s", "Watched / s", "Cost", "Cost by CPU time"]
    yield table(COST_TITLE, COST_METHOD, columns, rows)


def _free_port() -> int:
    with socket.create_server((load.HOST, 0)) as held:
        return held.getsockname()[1]


def _predict(data: DataSet, plan: Plan) -> list[str]:
    progress(f"Timing POST /predict on {data.name}")
    cut, port, model = len(data.labels) * 4 // 5, _free_port(), streamnb.Classifier()
    model.learn_many(data.messages[:cut], data.labels[:cut])
    records = [{"id": f"m{n}", "text": text} for n, text in enumerate(data.messages[cut:])]
    array = msgspec.json.encode(list(itertools.islice(itertools.cycle(records), ARRAY)))
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := f"{folder}/model.snb")
        with subprocess.Popen([*STREAMNB, "serve", "--state", path, "--http", str(port)]) as server:
            try:
                while server.poll() is None and not _is_ready(port):
                    time.sleep(0.1)
                bodies = list(map(msgspec.json.encode, records))
                times = asyncio.run(load.latencies(port, bodies, RATE, 2 * plan.watch_seconds))
                arrays = asyncio.run(load.requests_a_second(port, array, plan.watch_seconds))
            finally:
                server.kill()
    milliseconds = 1000 * np.percentile(times, [50, 99, 100])
    return [data.name, *(f"{each:.1f}" for each in milliseconds), f"{arrays * ARRAY:,.0f}"]


def _is_ready(port: int) -> bool:
    with suppress(ConnectionError):
        return load.get(port, "/readyz")[0] == 200
    return False


def _cost(topics: Topics, data: DataSet, plan: Plan) -> list[str]:
    cut = len(data.labels) * 4 // 5
    with (
        topics.new(labeled_values(data.part(slice(cut)))) as labeled,
        topics.new(unlabeled_values(data.messages[cut:], plan)) as source,
    ):

        def measure(watched: bool) -> tuple[float, float]:
            progress(f"Timing a worker {'being watched' if watched else 'alone'} on {data.name}")
            port = _free_port()
            with (
                topics.new() as output,
                topics.new() as dead,
                tempfile.TemporaryDirectory() as state,
                load.onlooker(port) if watched else nullcontext() as answered,
            ):
                command = [*STREAMNB, "run", "--bootstrap", topics.bootstrap, "--state", state]
                command += ["--labeled", labeled, "--unlabeled", source, "--output", output]
                command += ["--dead-letters", dead, *(["--http", str(port)] * watched)]
                total = topics.size(source)
                samples = watch(command, lambda: topics.size(output), total, plan.watch_seconds)
            if watched and not answered:
                raise SystemExit("the worker answered no request, so it was not watched")
            return steady_speed(samples) or (np.nan, np.nan)

        rounds = [(measure(False), measure(True)) for _ in range(plan.rounds)]
    alone, watched = np.median(rounds, axis=0)
    costs = [f"{cost:.1%}" for cost in 1 - watched / alone]
    return [data.name, f"{alone[0]:,.0f}", f"{watched[0]:,.0f}", *costs]
