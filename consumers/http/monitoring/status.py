"""What the page shows: the state now, and a quarter of an hour of history."""

import itertools
import time
from collections import deque
from typing import Any

from streamnb.statistics.classes import class_name

from ..service import Service
from .tally import Tally

_SAMPLES = 450


class Status:
    def __init__(self, service: Service, tally: Tally) -> None:
        self._service, self._tally = service, tally
        self._numbers = itertools.count(1)
        self._samples: deque[dict[str, Any]] = deque(maxlen=_SAMPLES)
        self._started = time.time()
        self._described: tuple[str, dict[str, Any]] = "", {}

    def sample(self) -> None:
        service = self._service
        self._samples.append(
            {
                "number": next(self._numbers),
                "time": time.time(),
                "predictions": sum(self._tally.counts().values()),
                "labels": service.counts.labels,
                "lag": {role: records for (role, _), records in service.lag.items()},
                "error": service.counts.recent_error,
                "log_loss": service.counts.recent_log_loss,
            }
        )

    def report(self, after: int) -> dict[str, Any]:
        """With the samples whose numbers are above `after`."""
        service, saved = self._service, self._service.checkpoint_time
        return {
            "started": self._started,
            "stuck": service.is_stuck,
            "ready": service.is_ready(),
            "writable": service.store is not None,
            "version": service.live.version,
            "dead_letters": service.counts.dead_letters,
            "drift_alarms": service.counts.drift_alarms,
            "checkpoint_age": saved and time.time() - saved,
            "samples": [sample for sample in self._samples.copy() if sample["number"] > after],
            **self._model(),
        }

    def _model(self) -> dict[str, Any]:
        """Kept for each version, as asking a model for its classes holds up its predictions."""
        version, model = self._service.live.version, self._service.live.model
        if model is not None and version != self._described[0]:
            facts = {
                "ready": model.ready,
                "classes": model.settings["labels"] or list(map(class_name, model.classes)),
                "memory": model.memory_used,
                "ceiling": model.settings["memory"],
            }
            self._described = version, {"model": facts}
        return self._described[1]
