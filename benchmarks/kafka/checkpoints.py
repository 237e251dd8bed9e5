"""How long predictions pause while a model that has filled its memory is checkpointed."""

import itertools
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import psutil

import streamnb
from streamnb.storage.folder import checkpoint_paths

from ..plan import Plan
from ..report import progress, table
from .topics import Topics

_CHECKPOINTS = 3
_PATIENCE_SECONDS = 180
METHOD = f"""\
A worker starts from a model that has begun to evict. One message at a time is sent, and timed until
its prediction is on the output topic: first with nothing to save, and then across {_CHECKPOINTS}
checkpoints. The last column is the time from a start after SIGKILL to the first prediction."""


def checkpoint_pause(topics: Topics, plan: Plan) -> str:
    progress("Filling a model, and timing its checkpoints")
    with (
        tempfile.TemporaryDirectory() as folder,
        topics.new() as labeled,
        topics.new() as source,
        topics.new() as output,
        topics.new() as dead,
    ):
        base, state = Path(folder, "base.snb"), Path(folder, "state")
        _full_model("256MB" if plan.records is None else "4MB").save(base)
        command = [sys.executable, "-m", "streamnb.consumers", "run", "--checkpoint-every", "0.5"]
        command += ["--bootstrap", topics.bootstrap, "--labeled", labeled, "--unlabeled", source]
        command += ["--output", output, "--dead-letters", dead, "--state", state, "--base", base]

        def round_trip() -> float:
            started, before = time.perf_counter(), topics.size(output)
            topics.add(source, [b'{"text": "w1 w2 w3"}'])
            while topics.size(output) == before:
                if time.perf_counter() - started > _PATIENCE_SECONDS:
                    raise SystemExit("the worker stopped predicting")
                time.sleep(0.001)
            return time.perf_counter() - started

        def across_a_checkpoint() -> float:
            before = checkpoint_paths(state)
            topics.add(labeled, [b'{"text": "w1", "label": "a"}'])
            longest = round_trip()
            while checkpoint_paths(state) == before:
                longest = max(longest, round_trip())
            return longest

        def first_life() -> tuple[float, float]:
            across_a_checkpoint()  # Loads the kernels.
            round_trip()
            quiet = max(round_trip() for _ in range(50))
            return quiet, max(across_a_checkpoint() for _ in range(_CHECKPOINTS))

        quiet, saving = while_running(command, lambda: round_trip() and first_life())
        restart = while_running(command, round_trip)
        size = f"{base.stat().st_size / 1e6:,.0f}"
    columns = ["Checkpoint, MB", "Longest when quiet, ms", "While saving, ms", "Restart, s"]
    row = [size, f"{quiet * 1000:.0f}", f"{saving * 1000:.0f}", f"{restart:.1f}"]
    return table("Checkpoints", METHOD, columns, [row])


def _full_model(memory: str) -> streamnb.Classifier:
    model, words = streamnb.Classifier(memory=memory), (f"w{n:x}" for n in itertools.count())
    while not model.evicted:
        texts = [" ".join(itertools.islice(words, 50)) for _ in range(1000)]
        model.learn_many(texts, ["a", "b"] * 500)
    return model


def while_running(command: list[object], work: Callable[[], object]):
    with psutil.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as process:
        try:
            return work()
        finally:
            process.kill()
