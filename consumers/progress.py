"""A line in the log every few seconds while long work runs."""

import logging
import time

log = logging.getLogger("streamnb")

_INTERVAL_SECONDS = 2.0


class Progress:
    def __init__(self, doing: str) -> None:
        self.count = 0
        self._doing = doing
        self._started = self._reported = time.monotonic()

    def add(self, records: int) -> None:
        self.count += records
        now = time.monotonic()
        if now - self._reported >= _INTERVAL_SECONDS:
            self._reported = now
            rate = self.count / (now - self._started)
            log.info("%s: %s records, %s a second", self._doing, f"{self.count:,}", f"{rate:,.0f}")
