"""What a worker has done since it started."""

from dataclasses import dataclass


@dataclass
class Counts:
    labels: int = 0
    predictions: int = 0
    dead_letters: int = 0
    skipped: int = 0
    """Tombstones, and records that --label-map leaves out."""

    def __str__(self) -> str:
        return (
            f"{self.labels:,} labels, {self.predictions:,} predictions, "
            f"{self.dead_letters:,} dead letters, {self.skipped:,} skipped"
        )
