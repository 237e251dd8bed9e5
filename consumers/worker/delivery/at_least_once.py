"""Commits input offsets once their output is safe."""

from collections.abc import Mapping

from ...kafka.interface import Batch, Member, Offsets, Producer


class AtLeastOnce:
    def __init__(self, member: Member, producer: Producer) -> None:
        self.producer = producer
        """For all output, so that one flush covers it."""
        self._member = member
        self._committed: tuple[Offsets, Mapping[str, Offsets]] | None = None

    def poll(self, timeout: float) -> Batch:
        if batch := self._member.poll(timeout):
            # After a rebalance, the group may be behind what this worker last committed.
            self._committed = None
        return batch

    def commit(self, others: Mapping[str, Offsets]) -> bool:
        """Move the group past every batch polled so far, all of which must have been answered."""
        # 1. Note how far the input has been answered, in the partitions still held.
        answered = self._member.positions()
        # 2. Wait for the broker to acknowledge every answer. A failure raises, and stops here.
        self.producer.flush()
        # 3. Commit. A crash before this, or a refusal, repeats predictions but loses none.
        if (answered or others) and (answered, others) != self._committed:
            if not self._member.commit(answered, others):
                return False
            self._committed = answered, others
        return True
