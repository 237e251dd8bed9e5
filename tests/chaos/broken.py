"""streamnb with its commit order broken on purpose, to show that the checker can fail.

python -m tests.chaos.broken offsets-first|offsets-later run ...
"""

import sys

from streamnb.consumers.cli import main
from streamnb.consumers.worker import parts
from streamnb.consumers.worker.delivery.at_least_once import AtLeastOnce
from streamnb.consumers.worker.delivery.exactly_once import ExactlyOnce


class OffsetsFirst(AtLeastOnce):
    """Writes output one commit after its offsets, so a crash loses it."""

    def __init__(self, member, producer):
        super().__init__(member, self)
        self._real, self._fresh, self._overdue = producer, [], []

    def send(self, *records):
        self._fresh.append(records)

    def flush(self):
        for records in self._overdue:
            self._real.send(*records)
        self._real.flush()
        self._fresh, self._overdue = [], self._fresh


class OffsetsLater(ExactlyOnce):
    """Commits the last offset of each partition after its output, so a crash repeats it."""

    def __init__(self, cluster, member, topic):
        super().__init__(cluster, member, topic)
        positions = member.positions

        # Every partition keeps an offset, or the worker would notice and abort.
        def stale_positions():
            return {each: max(at - self._pending, 0) for each, at in positions().items()}

        member.positions = stale_positions


if __name__ == "__main__":
    if sys.argv[1] == "offsets-first":
        parts.AtLeastOnce = OffsetsFirst
    else:
        parts.ExactlyOnce = OffsetsLater
    sys.exit(main(sys.argv[2:]))
