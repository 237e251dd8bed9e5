"""Speed as a Python library, from raw text to probabilities."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .data import DataSet, load_texts
from .models import MODELS
from .plan import Plan
from .report import Speed, progress, speed_cells, speed_columns, table

BATCH = 10_000
COLUMNS = ["Data", "Model", *speed_columns("Learn"), *speed_columns("Predict")]
METHOD = (
    "A new model learns the messages, then predicts them. Messages a second, in the best round.\n"
    "The ratio is streamnb's rate over the row's."
)

Work = Callable[[Any, DataSet], None]


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    models = ["streamnb", "scikit-learn", "VW", "VW --ngram 2"]
    sets = load_texts(names, plan.records)
    rows = _compare(sets, models, _learn_batches, _predict_batches, plan)
    yield table(f"Library, in batches of {BATCH:,}", METHOD, COLUMNS, rows)

    models = ["streamnb", "river", "VW", "VW --ngram 2"]
    rows = _compare(
        load_texts(names, plan.single_records), models, _learn_each, _predict_each, plan
    )
    title = f"Library, one at a time, on {plan.single_records:,} messages of each set"
    yield table(title, METHOD, COLUMNS, rows)


def _learn_batches(model: Any, data: DataSet) -> None:
    for start in range(0, len(data.labels), BATCH):
        model.learn_many(data.messages[start : start + BATCH], data.labels[start : start + BATCH])


def _predict_batches(model: Any, data: DataSet) -> None:
    for start in range(0, len(data.labels), BATCH):
        model.predict_many(data.messages[start : start + BATCH])


def _learn_each(model: Any, data: DataSet) -> None:
    for message, label in zip(data.messages, data.labels, strict=True):
        model.learn_one(message, label)
    model.predict_one("")  # streamnb learns the last few labels only when it is next asked.


def _predict_each(model: Any, data: DataSet) -> None:
    for message in data.messages:
        model.predict_one(message)


def _compare(
    sets: Iterator[DataSet], models: Sequence[str], learn: Work, predict: Work, plan: Plan
) -> list[list[str]]:
    rows = []
    for data in sets:
        progress(f"Timing the libraries on {data.name}")
        # In turns, as the machine's own speed drifts.
        turns = [
            [_measure(m, data, learn, predict, plan) for m in models] for _ in range(plan.turns)
        ]
        speeds = {
            name: tuple(map(max, zip(*its, strict=True)))
            for name, *its in zip(models, *turns, strict=True)
        }
        our_learning, our_predicting = speeds["streamnb"]
        for name, (learning, predicting) in speeds.items():
            cells = speed_cells(learning, our_learning) + speed_cells(predicting, our_predicting)
            rows.append([data.name, name, *cells])
    return rows


def _measure(
    name: str, data: DataSet, learn: Work, predict: Work, plan: Plan
) -> tuple[Speed, Speed]:
    classes = data.classes
    model = MODELS[name](classes)
    for work in (learn, predict):  # Loads compiled code and lazy imports off the clock.
        work(model, data.part(slice(50)))
    gc.freeze()  # Otherwise the collector's walks over the data set count against the models.

    learning, predicting = [], []
    while _more_rounds(learning, data, plan):
        model = MODELS[name](classes)
        learning.append(_timed(learn, model, data))
    while _more_rounds(predicting, data, plan):
        predicting.append(_timed(predict, model, data))
    return max(learning), max(predicting)


def _more_rounds(rounds: Sequence[Speed], data: DataSet, plan: Plan) -> bool:
    return sum(len(data.labels) / speed.wall for speed in rounds) <= plan.repeat_seconds


def _timed(work: Work, model: Any, data: DataSet) -> Speed:
    wall, cpu = time.perf_counter(), time.process_time()
    work(model, data)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return Speed(len(data.labels) / wall, len(data.labels) / cpu)
