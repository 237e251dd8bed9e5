"""Work that recurs."""

import time


class Timer:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.restart()

    def restart(self) -> None:
        """Call this after the work, so that slow work cannot take all of the loop's time."""
        self._next = time.monotonic() + self._seconds

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next
