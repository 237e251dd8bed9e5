"""Work that recurs, and work that is rationed."""

import time
from collections.abc import Callable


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


class Allowance:
    """A token bucket that holds `most`, starts full, and refills in `seconds`."""

    def __init__(
        self, most: int, seconds: float = 1, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._most, self._rate, self._clock = most, most / seconds, clock
        self._left, self._at = float(most), clock()

    def left(self) -> int:
        now = self._clock()
        self._left, self._at = min(self._most, self._left + (now - self._at) * self._rate), now
        return max(0, int(self._left))

    def spend(self, amount: float) -> None:
        self._left -= amount
