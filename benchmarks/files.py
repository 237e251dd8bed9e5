"""`streamnb learn` as a whole process, beside scripts that learn the same file."""

import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from .data import DataSet, load_texts
from .plan import Plan
from .report import Speed, middle, progress, speed_cells, speed_columns, table

# A process starts with its parent's peak memory, so a small one starts it and reports.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


_CONTENDERS = [
    ("jsonl", "streamnb"),
    ("jsonl", "scikit-learn"),
    ("csv", "streamnb"),
    ("csv", "scikit-learn"),
    ("vw", "VW --ngram 2"),
]
_METHOD = """\
Rows with distinct ids, made by repeating the data set. The whole process is timed, from start to
saved model, in the median of the turns. scikit-learn hashes single words into MultinomialNB. VW
reads a file cleaned beforehand, and is compared with streamnb on JSON Lines."""


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    sets = list(load_texts(names, plan.records))
    speeds = [row for data in sets for row in _compare(data, plan)]
    columns = ["Data", "File", "Program", "Rows", *speed_columns("Rows")]
    yield table("Learning a file", _METHOD, columns, speeds)
    yield table(
        "Memory while learning a file",
        "The peak resident size of `streamnb learn`.",
        ["Data", "File", "Rows", "MB"],
        [_peak(sets[0], _rows(sets[0], plan) * times) for times in (1, 10)],
    )


def _rows(data: DataSet, plan: Plan) -> int:
    size = sum(len(text.encode()) for text in data.messages)
    return min(plan.file_rows, plan.topic_bytes * len(data.messages) // size)


def _compare(data: DataSet, plan: Plan) -> Iterator[list[str]]:
    rows = _rows(data, plan)
    with tempfile.TemporaryDirectory() as folder:
        _learn(_write(data, Path(folder, "warm-up.csv"), min(rows, 20_000)), 1)  # Compiles.
        paths = {k: _write(data, Path(folder, f"rows.{k}"), rows) for k in dict(_CONTENDERS)}

        def measure(kind: str, program: str) -> Speed:
            progress(f"Learning {data.name} from {kind} with {program}")
            if program == "streamnb":
                return _learn(paths[kind], rows)[0]
            peer = ["benchmarks.file_peers", paths[kind], f"{folder}/model", *data.classes]
            return _measure(peer, rows)[0]

        turns = [[measure(*each) for each in _CONTENDERS] for _ in range(plan.turns)]
    speeds = {each: middle(its) for each, *its in zip(_CONTENDERS, *turns, strict=True)}
    for (kind, program), speed in speeds.items():
        ours = speeds["jsonl" if kind == "vw" else kind, "streamnb"]
        yield [data.name, kind, program, f"{rows:,}", *speed_cells(speed, ours)]


def _peak(data: DataSet, rows: int) -> list[str]:
    progress(f"Measuring memory on {rows:,} rows")
    with tempfile.TemporaryDirectory() as folder:
        _, peak = _learn(_write(data, Path(folder, "rows.jsonl"), rows), rows)
    return [data.name, "jsonl", f"{rows:,}", f"{peak:,.0f}"]


def _write(data: DataSet, path: Path, count: int) -> Path:
    pairs = itertools.cycle(zip(data.messages, data.labels, strict=True))
    rows = ((f"m{number}", *pair) for number, pair in zip(range(count), pairs, strict=False))
    columns = ("id", "text", "label")
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows(itertools.chain([columns], rows))
        elif path.suffix == ".jsonl":
            file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
        else:
            numbers = (-1, 1) if len(data.classes) == 2 else itertools.count(1)
            codes = dict(zip(data.classes, numbers, strict=False))
            words = {text: " ".join(re.findall(r"\w+", text.lower())) for text in data.messages}
            file.writelines(f"{codes[label]} | {words[text]}\n" for _, text, label in rows)
    return path


def _learn(path: Path, rows: int) -> tuple[Speed, float]:
    with tempfile.TemporaryDirectory() as state:
        return _measure(["streamnb.consumers", "learn", path, "--state", state], rows)


def _measure(module: Sequence[str | Path], rows: int) -> tuple[Speed, float]:
    """The speed of `python -m` on these arguments, and its peak memory in MB."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", *map(os.fspath, module)]
    started = time.perf_counter()
    cpu, peak = map(float, subprocess.check_output(command).split())
    return Speed(rows / (time.perf_counter() - started), rows / cpu), peak
