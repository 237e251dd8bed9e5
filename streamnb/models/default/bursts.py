"""The default model's guard against runs of one label, as in a file sorted by class."""

from streamnb.jit import Array, at, routine
from streamnb.models.default.scoring import (
    AT_RUN_START,
    BIAS,
    CORRECTION_TRUST,
    COUNT_TRUST,
    ENERGY,
    PLAIN_TRUST,
    RECENT_SHARE,
    RUN_CHANCE,
    RUN_LABEL,
    RUN_SHARE,
)
from streamnb.statistics.classes import LABELS

BURST_CHANCE = 1e-3
RECENT_LABELS = 1000  # A class that has lately become common may repeat as a common one does.


@routine
def guard_burst(totals: Array, knobs: Array, label: int) -> bool:
    """Whether this label has repeated for too long to be chance, so that it must take no step.

    Steps would teach the correction that everything has this label. The trusts go back to where
    the run found them. And as the counts move on without it, the correction fades with its share
    of the labels, towards plain naive Bayes.
    """
    seen, recent = 0.0, totals[RECENT_SHARE, label]
    for other in range(totals.shape[1]):
        seen += totals[LABELS, at(other)]
        share = totals[RECENT_SHARE, at(other)] * (1 - 1 / RECENT_LABELS)
        totals[RECENT_SHARE, at(other)] = share if share > 1e-9 else 0.0
    totals[RECENT_SHARE, label] += 1 / RECENT_LABELS
    if knobs[RUN_LABEL] != label:
        knobs[RUN_LABEL], knobs[RUN_CHANCE] = label, 1.0
        knobs[RUN_SHARE] = max(totals[LABELS, label] / max(seen, 1), recent)
        for trust in (COUNT_TRUST, CORRECTION_TRUST):
            knobs[trust + AT_RUN_START] = knobs[trust]
        return False
    knobs[RUN_CHANCE] *= knobs[RUN_SHARE]
    if knobs[RUN_CHANCE] >= BURST_CHANCE:
        return False
    kept = seen / (seen + 1) if knobs[CORRECTION_TRUST + ENERGY] else 1.0  # Else it is empty.
    for trust, plain in ((COUNT_TRUST, PLAIN_TRUST), (CORRECTION_TRUST, 0.0)):
        knobs[trust] = plain + (knobs[trust + AT_RUN_START] - plain) * kept
        knobs[trust + AT_RUN_START] = knobs[trust]
        knobs[trust + ENERGY] *= kept
    for other in range(totals.shape[1]):
        totals[BIAS, at(other)] *= kept
    return True
