"""What a worker has done since it started."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Counts:
    labels: int = 0
    other_lineages: int = 0
    """Among the group's latest commits. Their predictions differ from this worker's."""
    predictions: int = 0
    dead_letters: int = 0
    dead_letter_kinds: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    """Tombstones, and records that --label-map leaves out."""
    repeated: int = 0
    changed: int = 0
    retracted: int = 0
    outranked: int = 0
    unknown_retractions: int = 0
    """These five are among `labels`, and say what the ledger made of them."""
    feedback: int = 0
    """Joined to their messages and written to the labeled topic."""
    reviews: int = 0
    drift_alarms: int = 0
    recent_error: float | None = None
    recent_log_loss: float | None = None
    """Both over the latest new labels, each predicted before it was learned."""

    def __str__(self) -> str:
        rare = ["repeated", "changed", "retracted", "outranked", "unknown_retractions"]
        rare += ["feedback", "reviews", "drift_alarms"]
        return (
            f"{self.labels:,} labels, {self.predictions:,} predictions, "
            f"{self.dead_letters:,} dead letters, {self.skipped:,} skipped"
        ) + "".join(
            f", {count:,} {name.replace('_', ' ')}"
            for name in rare
            if (count := getattr(self, name))
        )
