"""What a user would write to learn a file with a peer: python -m benchmarks.file_peers FILE OUT."""

import csv
import itertools
import json
import pickle
import sys
from pathlib import Path

from .models import ScikitLearn

_BATCH = 10_000


def scikit_learn(path: Path, out: Path, classes: list[str]) -> None:
    model = ScikitLearn(classes)
    csv.field_size_limit(1 << 24)
    with path.open(encoding="utf-8", newline="") as file:
        records = csv.DictReader(file) if path.suffix == ".csv" else map(json.loads, file)
        while batch := list(itertools.islice(records, _BATCH)):
            model.learn_many([r["text"] for r in batch], [r["label"] for r in batch])
    out.write_bytes(pickle.dumps(model))


def vowpal_wabbit(path: Path, out: Path, classes: list[str]) -> None:
    from vowpalwabbit import Workspace

    options = ["--quiet", "--ngram", "2", "--loss_function", "logistic"]
    options += ["--oaa", str(len(classes))] * (len(classes) > 2)
    Workspace(arg_list=[*options, "--data", str(path), "--final_regressor", str(out)]).finish()


if __name__ == "__main__":
    learn = vowpal_wabbit if sys.argv[1].endswith(".vw") else scikit_learn
    learn(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
