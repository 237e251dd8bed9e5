"""An evaluation as one HTML page that needs no script and no network."""

import re
from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np

from streamnb.evaluation import wording
from streamnb.evaluation.entrant import Entrant
from streamnb.evaluation.metrics import FALSE_POSITIVE_RATES, Metrics
from streamnb.evaluation.mistakes import EXCERPT, Mistake
from streamnb.evaluation.report import charts
from streamnb.evaluation.trial import Evaluation
from streamnb.evaluation.wording import percent, probability
from streamnb.statistics.classes import class_name

_MATRIX_CLASSES = 100
_TABLE_CLASSES = 200
_COMMON_CONFUSIONS = 10
# The fields of a `Cut` to show, with a positive class and without one.
_FLAGGING = {"recall": "Recall", "precision": "Precision", "false_positive_rate": "False positives"}
_ANSWERING = {"flagged": "Answered", "precision": "Right, of those"}

# Control characters, and those that would turn the page's own text around.
_UNSAFE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def render(evaluation: Evaluation, title: str, notes: Sequence[str]) -> str:
    summaries, entrants = evaluation.summaries(), evaluation.entrants
    curves = {name: e.curve for name, e in entrants.items() if len(e.curve.points()[0])}
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("streamnb.evaluation.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"probability": probability, "label": class_name, "count": "{:,}".format}
    page = pages.get_template("page.html").render(
        title=title,
        notes=[*wording.notes(evaluation, next(iter(summaries.values()))), *notes],
        testing=evaluation.testing,
        comparison=wording.comparison(summaries),
        learning=charts.learning(curves) if curves else None,
        models={name: _section(entrants[name], summary) for name, summary in summaries.items()},
    )
    return _UNSAFE.sub("\ufffd", page)


def _section(entrant: Entrant, summary: wording.Summary) -> dict[str, Any]:
    worst = entrant.mistakes.worst if entrant.mistakes else []
    return {
        "class_count": len(summary["classes"]),
        "classes": wording.classes(summary, _TABLE_CLASSES),
        "reliability": charts.reliability(entrant.metrics),
        "mistakes": [(mistake, _marked(mistake)) for mistake in worst],
        **_trade_off(entrant.metrics),
        **_confusion(entrant.metrics),
    }


def _trade_off(metrics: Metrics) -> dict[str, Any]:
    if found := metrics.positive_roc():
        positive, roc = class_name(found[0]), found[1]
        names, lowest, usual = _FLAGGING, 0.001, [0.5, 0.9, 0.99]
        cuts = [roc.at_false_positive_rate(rate) for rate in FALSE_POSITIVE_RATES]
    else:
        positive, roc, cuts = None, metrics.sureness.roc(0), []
        names, lowest, usual = _ANSWERING, 0.1, [0.5, 0.8, 0.9, 0.99, 0.999]
    cuts = [roc.at_threshold(p)._replace(threshold=p) for p in usual] + cuts
    rows = [
        [probability(cut.threshold), *(percent(getattr(cut, field)) for field in names)]
        for cut in sorted(cuts, key=lambda cut: cut.threshold)
    ]
    chart, table = charts.trade_off(roc, names, lowest), [["Threshold", *names.values()], *rows]
    return {"positive": positive, "trade_off": chart, "cuts": table}


def _confusion(metrics: Metrics) -> dict[str, Any]:
    counts, names = metrics.confusion, [class_name(label) for label in metrics.labels]
    commonest = np.argsort(-counts.sum(axis=1), kind="stable")[:_MATRIX_CLASSES].tolist()
    order = sorted(
        commonest, key=lambda n: (len(names[n]) * names[n].isdecimal(), names[n].casefold())
    )
    shown = counts[np.ix_(order, order)]
    shares = shown / np.maximum(counts.sum(axis=1), 1)[order, None]
    wrong = counts - np.diag(counts.diagonal())
    worst = np.argsort(-wrong, axis=None, kind="stable")[:_COMMON_CONFUSIONS]
    pairs = zip(*np.unravel_index(worst, wrong.shape), strict=True)
    rows = [[names[t], names[v], f"{wrong[t, v]:,}"] for t, v in pairs if wrong[t, v]]
    return {
        "names": [names[number] for number in order],
        "counts": shown.tolist(),
        "shares": shares.tolist(),
        "confusions": [["True class", "Taken for", "Times"], *rows],
    }


def _marked(mistake: Mistake) -> list[tuple[str, float]]:
    """The excerpt in pieces, each with the contribution of the strongest evidence in it, or 0."""
    marks = np.zeros(len(mistake.excerpt))
    for evidence in reversed(mistake.why["evidence"]):
        if "span" in evidence and evidence.get("field", "text") == "text":
            marks[:EXCERPT][slice(*evidence["span"])] = evidence["contribution"]
    starts = [0, *(np.flatnonzero(np.diff(marks)) + 1).tolist()] if len(marks) else []
    stops = [*starts[1:], len(marks)]
    return [(mistake.excerpt[a:b], float(marks[a])) for a, b in zip(starts, stops, strict=False)]
