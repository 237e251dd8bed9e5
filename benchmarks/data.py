"""The public data sets in STREAMNB_DATA, and synthetic ones for a machine without them."""

import gzip
import itertools
import json
import os
import random
import string
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = os.environ.get("STREAMNB_DATA")
TEXT_SETS = ["sms", "mail", "abuse", "zh-reviews", "intents", "news20"]
TABLE_SETS = ["adult", "mushroom"]

_SYNTHETIC_WORDS = {"synthetic-short": 15, "synthetic-long": 300}
_SYNTHETIC_RECORDS = 5000
SYNTHETIC_SETS = list(_SYNTHETIC_WORDS)


class DataSet(NamedTuple):
    name: str
    messages: list[Any]  # Strings, or for a table, dicts without the missing values.
    labels: list[str]

    @property
    def classes(self) -> list[str]:
        return sorted(set(self.labels))

    @property
    def is_text(self) -> bool:
        return isinstance(self.messages[0], str)

    def part(self, rows: slice) -> "DataSet":
        return DataSet(self.name, self.messages[rows], self.labels[rows])


def exists(name: str) -> bool:
    return name in SYNTHETIC_SETS or (bool(FOLDER) and _path(name).is_file())


def load(name: str, limit: int | None) -> DataSet:
    """A limited set is spread over the file, whose start may hold a single class."""
    rows = list(_invent(name) if name in SYNTHETIC_SETS else _read(name))
    if limit and limit < len(rows):
        rows = [rows[step * len(rows) // limit] for step in range(limit)]
    return DataSet(name, [message for message, _ in rows], [label for _, label in rows])


def load_texts(names: Sequence[str], limit: int | None) -> Iterator[DataSet]:
    """Those of the sets that hold text, which is what the speed peers read."""
    return (data for name in names if (data := load(name, limit)).is_text)


def _path(name: str) -> Path:
    return Path(FOLDER or "") / f"{name}.jsonl.gz"


def _read(name: str) -> Iterator[tuple[Any, str]]:
    with gzip.open(_path(name)) as file:
        for record in map(json.loads, file):
            known = {k: v for k, v in record.get("features", {}).items() if v is not None}
            yield record.get("text", known), record["label"]


def _invent(name: str) -> Iterator[tuple[str, str]]:
    """Words follow Zipf's law, and about three in a message come from its class's own ranking."""
    rng = random.Random(0)
    words = [
        "".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(20_000)
    ]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    rankings = {label: rng.sample(words, len(words)) for label in ("ham", "spam")}
    for _ in range(_SYNTHETIC_RECORDS):
        label = "spam" if rng.random() < 0.3 else "ham"
        length = rng.randint(1, 2 * _SYNTHETIC_WORDS[name])
        message = rng.choices(words, cum_weights=zipf, k=length)
        message += rng.choices(rankings[label], cum_weights=zipf, k=rng.randint(1, 5))
        rng.shuffle(message)
        yield " ".join(message), label
