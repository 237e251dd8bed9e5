"""Error and calibration: predict each record, then learn it, in file order."""

import itertools
import numbers
import re
import statistics
import unicodedata
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from typing import Any, NamedTuple

import numpy as np
from river import compose, linear_model, preprocessing, tree

import streamnb
from streamnb.evaluation.metrics import Metrics

from .data import DataSet, load
from .models import River, VowpalWabbit
from .plan import Plan
from .report import progress, table

COLUMNS = ["Data", "streamnb", "ECE", "river", "ECE", "Ratio", "VW, tuned", "ECE", "Ratio"]
METHOD = """\
Each record is predicted and then learned, in file order. The ratio is streamnb's error over the
peer's, so below 1 streamnb errs less. streamnb keeps its defaults. river is `BagOfWords |
MultinomialNB` on text, and on tables the better of scaled logistic regression and a Hoeffding tree.
VW is the best for each set of rate 1 or 3, with or without word pairs."""

_TOKEN = re.compile(r"[^\W\u2e80-\u9fff]+|\S")  # A word, a CJK character or a mark.


class Score(NamedTuple):
    error: float
    ece: float


def run(names: Sequence[str], plan: Plan) -> Iterator[str]:
    progress("Scoring streamnb, river and VW")
    # Nothing is timed here, so every core may work.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        jobs = {
            (name, trial): pool.submit(trial, load(name, plan.records))
            for name in reversed(names)  # The longest jobs are late in the usual order.
            for trial in (_streamnb, _river, _vowpal_wabbit)
        }
        scores = {job: future.result() for job, future in jobs.items()}
    rows = []
    ratios: dict[Any, list[float]] = {_river: [], _vowpal_wabbit: []}
    for name in names:
        ours = scores[name, _streamnb]
        rows.append([name, *_cells(ours)])
        for trial, found in ratios.items():
            if theirs := scores[name, trial]:
                found.append(ours.error / theirs.error)
            rows[-1] += [*_cells(theirs), f"{found[-1]:.2f}"] if theirs else ["", "", ""]
    river, vw = (
        f"{statistics.geometric_mean(each):.2f}" if each else "" for each in ratios.values()
    )
    rows.append(["geometric mean", "", "", "", "", river, "", "", vw])
    yield table("Error, %, and calibration error (ECE)", METHOD, COLUMNS, rows)


def _cells(score: Score) -> list[str]:
    return [f"{100 * score.error:.2f}", f"{score.ece:.3f}"]


def _score(classes: Sequence[Any], probabilities: Any, labels: Sequence[Any]) -> Score:
    metrics = Metrics()
    metrics.add(classes, np.asarray(probabilities), labels)
    summary = metrics.summary()
    return Score(1 - summary["accuracy"], summary["ece"])


def _streamnb(data: DataSet) -> Score:
    model = streamnb.Classifier()
    probabilities = model.predict_then_learn_many(data.messages, data.labels)
    return _score(model.classes, probabilities, data.labels)


def _progressive(new_model: Callable[[list[Any]], Any], data: DataSet) -> Score:
    model, rows = new_model(data.classes), []
    for message, label in zip(data.messages, data.labels, strict=True):
        rows += model.predict_many([message])
        model.learn_one(message, label)
    return _score(data.classes, rows, data.labels)


def _river(data: DataSet) -> Score:
    if data.is_text:
        return _progressive(River, data)
    scaled = compose.SelectType(numbers.Number) | preprocessing.StandardScaler()
    one_hot = compose.SelectType(str) | preprocessing.OneHotEncoder(drop_zeros=True)
    nominal = {name for row in data.messages for name in row if isinstance(row[name], str)}
    models = [
        (scaled + one_hot) | linear_model.LogisticRegression(),
        tree.HoeffdingTreeClassifier(nominal_attributes=sorted(nominal)),
    ]
    _, positive = data.classes
    binary = data._replace(labels=[label == positive for label in data.labels])
    return min(_progressive(partial(River, model=model), binary) for model in models)


class _PreparedVowpalWabbit(VowpalWabbit):
    features = staticmethod(str)


def _vowpal_wabbit(data: DataSet) -> Score | None:
    if not data.is_text:
        return None
    scores = []
    for pairs in (False, True):
        prepared = data._replace(messages=[_unit_vector(text, pairs) for text in data.messages])
        for rate in (1, 3):
            options = f"--adaptive --invariant -b 24 -l {rate}"
            scores.append(_progressive(partial(_PreparedVowpalWabbit, options=options), prepared))
    return min(scores)


def _unit_vector(text: str, pairs: bool) -> str:
    """Tokens like streamnb's, once each and scaled to unit length, in VW's format."""
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    if pairs:
        tokens += list(map(" ".join, itertools.pairwise(tokens)))
    names = dict.fromkeys(zlib.crc32(token.encode()) for token in tokens)
    value = f":{max(len(names), 1) ** -0.5:.5f}"
    return " ".join(f"f{name:x}{value}" for name in names)
