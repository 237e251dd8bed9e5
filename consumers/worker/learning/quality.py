"""What became of the labels, how well the model foresaw them, and whether that is worsening."""

import logging

import numpy as np

from streamnb.jit import Array
from streamnb.models.correctable import Outcome

from ...pipeline.teaching import Lesson, describe_outcomes
from ..counts import Counts

log = logging.getLogger(__name__)

RECENT_LABELS = 1000

_LEAST_CHANCE = 1e-15
OUTCOME_COUNTS = {
    Outcome.REPEATED: "repeated",
    Outcome.CHANGED: "changed",
    Outcome.RETRACTED: "retracted",
    Outcome.OUTRANKED: "outranked",
    Outcome.UNKNOWN: "unknown_retractions",
}


class QualityWatch:
    def __init__(self, counts: Counts) -> None:
        from river.drift import ADWIN

        self._counts = counts
        self._detector = ADWIN()
        self._since_change = 0.0, 0  # Errors, and labels.
        self._recent = np.zeros((2, 0))  # Misses, and log losses.

    def note(self, lesson: Lesson) -> None:
        """`lesson` must come from a `teach` that watched."""
        self._count(lesson)
        for receipt in lesson.receipts:
            if len(receipt.hits):
                self._detect((~receipt.hits).astype(float).tolist())
                self._measure(~receipt.hits, receipt.chances)

    def _count(self, lesson: Lesson) -> None:
        for outcome, more in lesson.outcomes.items():
            if name := OUTCOME_COUNTS.get(outcome):
                before = getattr(self._counts, name)
                setattr(self._counts, name, before + more)
                # Each time that it doubles, so that a flood of repeats cannot flood the log.
                if (before + more).bit_length() > before.bit_length():
                    log.info("Labels so far: %s.", describe_outcomes({outcome: before + more}))

    def _measure(self, misses: Array, chances: Array) -> None:
        losses = -np.log(np.maximum(chances, _LEAST_CHANCE))
        self._recent = np.hstack([self._recent, [misses, losses]])[:, -RECENT_LABELS:]
        self._counts.recent_error, self._counts.recent_log_loss = self._recent.mean(1).tolist()

    def _detect(self, misses: list[float]) -> None:
        # Counted here, as asking the detector before each label would double its cost.
        detector, (errors, judged) = self._detector, self._since_change
        for seen, miss in enumerate(misses, 1):
            detector.update(miss)
            if not detector.drift_detected:
                errors, judged = errors + miss, judged + 1
                continue
            # On a change, the detector keeps only what came after it. A falling error is learning.
            if detector.estimation > (before := errors / judged):
                self._alarm(before, misses[:seen])
            errors, judged = 0.0, 0  # Its next update starts it afresh.
        self._since_change = errors, judged

    def _alarm(self, before: float, misses: list[float]) -> None:
        self._counts.drift_alarms += 1
        # What the detector keeps may still be mostly old, and would hide how large the rise is.
        span = min(int(self._detector.width), RECENT_LABELS)
        latest = np.append(self._recent[0], misses)[-span:]
        log.warning(
            "Drift: the error on new labels rose from %.1f%%, and is %.1f%% over the "
            "latest %d. The model keeps what it knows, and goes on learning.",
            *(100 * before, 100 * latest.mean(), len(latest)),
        )
