"""Bounds a wait by its progress, since work on a large topic may rightly take long."""

from ..kafka.errors import BrokerError
from ..worker.timer import Timer

# Well over a session timeout, after which the partitions of a dead worker move.
STALL_SECONDS = 60.0


class StalledError(BrokerError):
    def __init__(self, doing: str) -> None:
        super().__init__(f"{doing} has made no progress for {STALL_SECONDS:.0f} s")


class Wait:
    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._progress: object = None
        self._timer = Timer(STALL_SECONDS)

    def note(self, progress: object) -> None:
        """Raises StalledError if `progress` has long been the same. None ends the wait."""
        if progress is None or progress != self._progress:
            self._progress = progress
            self._timer.restart()
        elif self._timer.due:
            self._progress = None
            raise StalledError(self._doing)
