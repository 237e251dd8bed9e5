"""The figures of an evaluation in words, the same for a terminal and for the report."""

import math
from collections.abc import Mapping
from typing import Any

from streamnb.evaluation.metrics import FALSE_POSITIVE_RATES
from streamnb.evaluation.trial import Evaluation

Summary = Mapping[str, Any]
Rows = list[list[str]]


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.2%}"


def probability(chance: float | None) -> str:
    """With enough digits to tell it from 0 and from 1."""
    if chance is None or chance > 1:
        return "–"
    if 0.99 < chance < 1:
        return f"{chance:.{2 - math.ceil(math.log10(1 - chance))}f}".rstrip("0")
    return f"{chance:.3g}"


def figures(summary: Summary) -> dict[str, str]:
    shown = {
        "Accuracy": percent(summary["accuracy"]),
        "Macro F1": percent(summary["macro_f1"]),
        "Log loss": f"{summary['log_loss']:.4f}",
        "Calibration error": f"{summary['ece']:.4f}",
    }
    if "positive" in summary:
        shown["ROC area"] = f"{summary['roc_auc']:.4f}"
        for rate, recall in summary["recall_at_fpr"].items():
            shown[f"Recall at {100 * float(rate):g}% false positives"] = percent(recall)
    if "mean_loss" in summary:
        shown["Mean loss"] = "–" if summary["mean_loss"] is None else f"{summary['mean_loss']:.4f}"
        for action, count in summary["actions"].items():
            shown[f"Action: {action}"] = f"{count:,}"
    if summary["repeated_messages"]:
        shown["Accuracy without repeats"] = percent(summary["accuracy_without_repeats"])
    return shown | {"Labels learned": f"{summary['labels_learned']:,}"}


def comparison(summaries: Mapping[str, Summary]) -> Rows:
    """A heading, then a row for each figure with a column for each model."""
    columns = [figures(summary) for summary in summaries.values()]
    names = dict.fromkeys(name for column in columns for name in column)
    return [["", *summaries], *([name, *(c.get(name, "–") for c in columns)] for name in names)]


def classes(summary: Summary, limit: int) -> Rows:
    """A heading, then a row for each of the commonest classes."""
    return [["Class", "Examples", "Precision", "Recall", "F1"]] + [
        [name, f"{row['examples']:,}", *map(percent, [row["precision"], row["recall"], row["f1"]])]
        for name, row in list(summary["classes"].items())[:limit]
    ]


def notes(evaluation: Evaluation, summary: Summary) -> list[str]:
    """How the figures came about, and what a reader must know to trust them."""
    examples, revealing = summary["examples"], evaluation.revealing
    how = "each predicted and then learned"
    if evaluation.testing:
        how = "predicted without learning them"
    elif revealing.share < 1:
        how = "each predicted before its label could be learned"
    said = [f"{_many(examples, 'example')} of {_many(len(summary['classes']), 'class')}, {how}."]
    if revealing.delay:
        said.append(f"Each label arrived {_many(revealing.delay, 'message')} late.")
    if revealing.share < 1:
        which = "those that the model was least sure of" if revealing.uncertain else "at random"
        said.append(f"About {100 * revealing.share:g}% of the labels were revealed, {which}.")
    if "positive" in summary:
        said.append(f"The positive class, for ROC area and recall, is “{summary['positive']}”.")
        negatives = examples - summary["classes"][summary["positive"]]["examples"]
        if negatives * FALSE_POSITIVE_RATES[0] < 1:
            said.append(f"With only {negatives:,} negatives, 0.1% false positives means none.")
    if repeats := summary["repeated_messages"]:
        said.append(f"{_many(repeats, 'message')} had come before. Repeats count too.")
    if again := summary["left_out"]["same_id"]:
        said.append(f"Left out: {_many(again, 'record')} with an earlier one's id and message.")
    if retractions := summary["left_out"]["retractions"]:
        said.append(f"Left out: {_many(retractions, 'retraction')}.")
    if "actions" in summary and (idle := examples - sum(summary["actions"].values())):
        said.append(f"The mean loss leaves out {_many(idle, 'message')} that got no action.")
    return said


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
