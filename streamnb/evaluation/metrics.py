"""Running measures of a classifier, in memory that does not grow with the stream."""

import collections
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from streamnb.decisions import LossTable
from streamnb.errors import SettingsError
from streamnb.evaluation.curve import LearningCurve
from streamnb.evaluation.ranking import Array, Ranking, Roc
from streamnb.spelling import folded
from streamnb.statistics.classes import Label, class_name

CALIBRATION_BINS = 15
FALSE_POSITIVE_RATES = (0.001, 0.01)
CONFUSION_CLASSES = 1000  # The confusion matrix covers this many, in the order first seen.

_LEAST_PROBABILITY = 1e-15  # Keeps log loss finite for the first example of a class.
_USUAL_POSITIVES = ("spam", "positive", "true", "yes", "1")


class Judged(NamedTuple):
    """A batch of predictions, with classes numbered as in `Metrics.labels`."""

    chances: Array
    truth: Array
    verdict: Array  # -1 where the model had no opinion.


class Metrics:
    def __init__(self, positive: Label | None = None, losses: LossTable | None = None) -> None:
        self.examples = 0
        self.curve = LearningCurve()
        self.confusion = np.zeros((0, 0), np.int64)  # By truth and verdict.
        self.calibration = np.zeros((3, CALIBRATION_BINS))  # Examples, confidence and hits.
        self.sureness = Ranking()  # Of right verdicts against wrong ones, by confidence.
        self._numbers: dict[Label, int] = {}
        self._tallies = np.zeros((3, 0), np.int64)  # Hits, truths and verdicts by class.
        self._log_loss = 0.0
        self._positive = None if positive is None else _loosely(positive)
        self._positive_number: int | None = None
        # Unless it is named, the positive class is chosen at the end, so both of two are ranked.
        self._rankings = [Ranking() for _ in range(2 if positive is None else 1)]
        self._losses = losses
        self._loss = 0.0
        self._actions: collections.Counter[str | None] = collections.Counter()

    @property
    def labels(self) -> list[Label]:
        return list(self._numbers)

    def add(
        self, classes: Sequence[Label], probabilities: Array, labels: Sequence[Label]
    ) -> Judged:
        """Count predictions, whose columns follow `classes`, against the true labels."""
        self._meet([*classes, *dict.fromkeys(labels)])
        truth = np.fromiter(map(self._numbers.__getitem__, labels), np.int64, len(labels))
        chances = np.zeros((len(labels), max(len(self._numbers), 2)))
        chances[:, [self._numbers[label] for label in classes]] = probabilities
        rows, verdict = np.arange(len(labels)), chances.argmax(axis=1)
        confidence = chances[rows, verdict]
        blank = confidence == 0
        verdict[blank] = -1
        right = verdict == truth

        self.examples += len(labels)
        self.curve.add(~right)
        self._log_loss -= np.log(np.maximum(chances[rows, truth], _LEAST_PROBABILITY)).sum()
        for tally, counted in zip(
            self._tallies, (truth[right], truth, verdict[~blank]), strict=True
        ):
            tally += np.bincount(counted, minlength=len(tally))
        covered = ~blank & (np.maximum(truth, verdict) < CONFUSION_CLASSES)
        np.add.at(self.confusion, (truth[covered], verdict[covered]), 1)
        bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
        for total, amounts in zip(self.calibration, (~blank, confidence, right), strict=True):
            total += np.bincount(bins, amounts, CALIBRATION_BINS)
        self.sureness.add(confidence, right, blank)
        self._rank(chances, truth, blank)
        if self._losses:
            self._charge(self._losses, chances[~blank, : len(self._numbers)], truth[~blank])
        return Judged(chances, truth, verdict)

    def _meet(self, labels: Sequence[Label]) -> None:
        for label in labels:
            if label not in self._numbers:
                if self._positive_number is None and _loosely(label) == self._positive:
                    self._positive_number = len(self._numbers)
                self._numbers[label] = len(self._numbers)
        if more := len(self._numbers) - self._tallies.shape[1]:
            self._tallies = np.pad(self._tallies, ((0, 0), (0, more)))
            more = min(more, CONFUSION_CLASSES - len(self.confusion))
            self.confusion = np.pad(self.confusion, (0, more))

    def _rank(self, chances: Array, truth: Array, blank: Array) -> None:
        if self._positive is None:
            for number, ranking in enumerate(self._rankings if len(self._numbers) <= 2 else ()):
                ranking.add(chances[:, number], truth == number, blank)
        elif (named := self._positive_number) is None:  # It is yet to appear.
            self._rankings[0].add(np.zeros(len(truth)), np.zeros(len(truth), bool), blank)
        else:
            self._rankings[0].add(chances[:, named], truth == named, blank)

    def _charge(self, losses: LossTable, chances: Array, truth: Array) -> None:
        actions = np.array(losses.decide_many(self.labels, chances), object)
        self._actions.update(actions.tolist())
        for action, costs in zip(losses.actions, losses.matrix(self.labels).T, strict=True):
            self._loss += float(costs[truth[actions == action]].sum())

    def positive_roc(self) -> tuple[Label, Roc] | None:
        """The positive class and its curve against the rest, if there are examples of each."""
        labels, truths = self.labels, self._tallies[1]
        if self._positive is None:
            if len(labels) != 2:
                return None
            number = min(
                (1, 0), key=lambda n: (_loosely(labels[n]) not in _USUAL_POSITIVES, truths[n])
            )
            ranking = self._rankings[number]
        elif self._positive_number is None:
            listed = ", ".join(map(class_name, labels))
            raise SettingsError(f"there is no class {self._positive!r}; choose from {listed:.200}")
        else:
            number, ranking = self._positive_number, self._rankings[0]
        if not 0 < truths[number] < self.examples:
            return None
        return labels[number], ranking.roc(1 / len(labels))

    def summary(self) -> dict[str, Any]:
        classes: dict[str, dict[str, Any]] = {
            class_name(label): {
                "examples": truths,
                "precision": hits / verdicts if verdicts else None,
                "recall": hits / truths,
                "f1": 2 * hits / (truths + verdicts),
            }
            for label, (hits, truths, verdicts) in zip(
                self._numbers, self._tallies.T.tolist(), strict=True
            )
            if truths
        }
        _, confidence, hits = self.calibration
        result: dict[str, Any] = {
            "examples": self.examples,
            "accuracy": float(hits.sum() / self.examples),
            "macro_f1": sum(figures["f1"] for figures in classes.values()) / len(classes),
            "log_loss": float(self._log_loss / self.examples),
            "ece": float(np.abs(confidence - hits).sum() / self.examples),
        }
        if found := self.positive_roc():
            cuts = {
                str(rate): found[1].at_false_positive_rate(rate) for rate in FALSE_POSITIVE_RATES
            }
            result |= {
                "positive": class_name(found[0]),
                "roc_auc": found[1].area,
                "recall_at_fpr": {rate: cut.recall for rate, cut in cuts.items()},
                "threshold_at_fpr": {
                    rate: cut.threshold if math.isfinite(cut.threshold) else None
                    for rate, cut in cuts.items()
                },
            }
        if self._losses:
            actions = {action: self._actions[action] for action in self._losses.actions}
            decided = sum(actions.values())
            result |= {"mean_loss": self._loss / decided if decided else None, "actions": actions}
        ranked = sorted(classes.items(), key=lambda item: (-item[1]["examples"], item[0]))
        return result | {"classes": dict(ranked)}


def _loosely(label: Label) -> str:
    return folded(class_name(label))
