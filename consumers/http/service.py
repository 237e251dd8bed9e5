"""What the server shows and teaches: a worker's model, or a folder's."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from streamnb.models.base import Model
from streamnb.storage.folder import checkpoint_paths

from ..pipeline.live import Live
from ..records import Example, Rejection
from ..worker.counts import Counts
from .access import RefusalError

STUCK_SECONDS = 60.0  # Above the longest honest turn, which compiles kernels.

Store = Callable[[Sequence[Example]], list[Rejection]]


@dataclass
class Service:
    live: Live
    counts: Counts
    state: Path
    is_ready: Callable[[], bool]
    store: Store | None
    """Returns once the labels are durable, but for any it names. None where read-only."""
    lag: dict[tuple[str, str], int] = field(default_factory=dict)
    """Records behind, by role and topic. Replaced whole, and empty while unknown."""

    @property
    def model(self) -> Model:
        if self.live.model is None:
            raise RefusalError(503, "the model is still loading; try again soon")
        return self.live.model

    @property
    def is_stuck(self) -> bool:
        return time.monotonic() - self.live.turned_at > STUCK_SECONDS

    @property
    def checkpoint_time(self) -> float | None:
        with suppress(OSError):
            return (checkpoint_paths(self.state) or [self.state])[0].stat().st_mtime
        return None
