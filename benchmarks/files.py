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
from .report import Speed, progress, speed_cells, speed_columns, table

# A process starts with its parent's peak memory, so a small one starts it and reports.
_MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    speeds, peaks = [], []
    for data in load_texts(names, plan.records):
        with tempfile.TemporaryDirectory() as folder:
            _learn(_write(data, Path(folder, "warm-up.csv"), 20_000), 1)  # Compiles the kernels.
            for kind in ("jsonl", "csv", "vw"):
                progress(f"Learning {data.name} from {kind}")
                path = _write(data, Path(folder, f"rows.{kind}"), plan.file_rows)
                if kind != "vw":
                    ours, _ = _learn(path, plan.file_rows)
                    speeds.append([data.name, kind, "streamnb", *speed_cells(ours, ours)])
                peer = ["benchmarks.file_peers", path, f"{path}.model", *data.classes]
                theirs, _ = _measure(peer, plan.file_rows)
                name = "VW --ngram 2" if kind == "vw" else "scikit-learn"
                speeds.append([data.name, kind, name, *speed_cells(theirs, ours)])
            for rows in (plan.file_rows, 10 * plan.file_rows):
                progress(f"Measuring memory on {rows:,} rows")
                _, peak = _learn(_write(data, Path(folder, f"{rows}.jsonl"), rows), rows)
                peaks.append([data.name, "jsonl", f"{rows:,}", f"{peak:,.0f}"])
    yield table(
        "Learning a file",
        f"{plan.file_rows:,} rows with distinct ids, made by repeating the data set. One run of "
        "the whole process, from start to saved model. scikit-learn hashes single words into "
        "MultinomialNB. VW reads a file cleaned beforehand, and is compared with streamnb on CSV.",
        ["Data", "File", "Program", *speed_columns("Rows")],
        speeds,
    )
    yield table(
        "Memory while learning a file",
        "The peak resident size of `streamnb learn`.",
        ["Data", "File", "Rows", "MB"],
        peaks,
    )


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
    return _measure(["streamnb.consumers", "learn", path, "--state", f"{path}.state"], rows)


def _measure(module: Sequence[str | Path], rows: int) -> tuple[Speed, float]:
    """The speed of `python -m` on these arguments, and its peak memory in MB."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", *map(os.fspath, module)]
    started = time.perf_counter()
    cpu, peak = map(float, subprocess.check_output(command).split())
    return Speed(rows / (time.perf_counter() - started), rows / cpu), peak
