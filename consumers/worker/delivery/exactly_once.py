"""Commits input offsets and their output in one transaction."""

import logging
from collections.abc import Mapping, Sequence

from ...kafka.errors import BrokerError, GroupMovedError, TopicDeletedError, UnreachableError
from ...kafka.interface import Batch, Cluster, Headers, Offsets, Transactor
from ..membership import Membership, new_name, saved_name

log = logging.getLogger(__name__)

# An outage or a pause costs one or two. More in a row have a cause that will not pass.
MAX_FAILURES = 5


class ExactlyOnce:
    """Every failure has one cure: abandon the transaction, and read again from the group's offsets.

    That also settles a commit whose answer was lost. A new transactor of the same name ends the
    old one's transaction either way, and the group's offsets then say which way it was.
    """

    def __init__(self, cluster: Cluster, member: Membership, topic: str) -> None:
        self.producer = self
        """For all output, so that one transaction covers it."""
        self._cluster = cluster
        self._member = member
        self._topic = topic
        # At once, so that a transaction left open by a crash stops holding up its readers.
        if earlier := saved_name(id_file := member.state / "transactional-id"):
            cluster.transactor(earlier).close()
        # New for each run, or a folder and its copy would keep ending each other's transactions.
        self._id = new_name(id_file)
        self._transactor: Transactor | None = cluster.transactor(self._id)
        self._rebalances = member.rebalances
        self._pending = self._must_rewind = False
        self._read: set[int] = set()  # The partitions that the open transaction answers.
        self._following: Offsets = {}  # After the last record read since a rebalance or rewind.
        self._outputs: set[str] = set()
        self._failures = 0
        self._was_refused = False  # By the group, since the last rebalance.
        self._committed: Mapping[str, Offsets] = {}

    def poll(self, timeout: float) -> Batch:
        batch = self._member.poll(timeout)
        if self._member.rebalances != self._rebalances:
            self._rebalances, self._was_refused = self._member.rebalances, False
            self._following.clear()
            if self._pending:
                self._abandon()
        if not (self._must_rewind or self._moves_on(batch)):
            log.warning("The client gave messages a second time, so the transaction starts over.")
            self._abandon()
        if not self._must_rewind:
            self._read.update(batch.partitions)
            return batch
        if self._member.joining:  # Opening a transactor now could make the join start over.
            return Batch(self._topic)
        try:
            self._transactor = self._transactor or self._cluster.transactor(self._id)
            for name in self._outputs:  # Writing to a deleted topic times out, as in an outage.
                if not self._cluster.topic(name):
                    raise TopicDeletedError(name)
        except UnreachableError as error:
            log.warning("Still trying: %s", error)
        else:
            self._member.rewind()
            self._must_rewind = False
        return Batch(self._topic)

    def _moves_on(self, batch: Batch) -> bool:
        """librdkafka can start a partition twice, when it has to look up where that begins."""
        following = self._following
        for partition, offset in zip(batch.partitions, batch.offsets, strict=True):
            if offset < following.get(partition, 0):
                return False
            following[partition] = offset + 1
        return True

    def send(
        self,
        topic: str,
        keys: Sequence[bytes | None],
        values: Sequence[bytes],
        headers: Headers = (),
    ) -> None:
        if self._transactor and not self._must_rewind:
            self._pending = True
            self._outputs.add(topic)
            try:
                self._transactor.send(topic, keys, values, headers)
            except BrokerError as error:
                self._fail(error)

    def flush(self) -> None:
        """Nothing is safe before `commit`, which flushes."""

    def commit(self, others: Mapping[str, Offsets]) -> bool:
        """Move the group past every batch polled so far, all of which must have been answered."""
        if not self._transactor or self._must_rewind:
            return False
        # 1. Note how far the input has been answered, and as which member of which generation.
        answered, ticket = self._member.positions(), self._member.ticket()
        offsets = {topic: at for topic, at in {self._topic: answered, **others}.items() if at}
        # 2. That generation must be the one that the input was read in. A fenced librdkafka
        #    drops its partitions without a word, and output must never commit without offsets.
        has_moved = self._member.rebalances != self._rebalances or self._member.joining
        if has_moved or not self._read <= answered.keys():
            if self._pending:
                self._abandon()
            self._read.clear()
            return False
        # 3. Commit all or nothing. The broker refuses a generation that is over, so a zombie's
        #    output is never seen.
        if self._pending or (offsets and offsets != self._committed):
            try:
                self._transactor.commit(offsets, ticket)
            except BrokerError as error:
                self._fail(error)
                return False
            self._pending, self._failures, self._committed = False, 0, offsets
        self._read.clear()
        return True

    def close(self) -> None:
        if self._transactor:
            self._transactor.close()
            self._transactor = None

    def _abandon(self) -> None:
        self.close()
        self._pending, self._must_rewind = False, True
        self._following.clear()
        self._read.clear()

    def _fail(self, error: BrokerError) -> None:
        self._abandon()
        self._failures += not isinstance(error, GroupMovedError | UnreachableError)
        if self._failures >= MAX_FAILURES:
            raise BrokerError(
                f"{MAX_FAILURES} transactions in a row failed, the last because {error}; "
                "if batches are slow, raise -X transaction.timeout.ms"
            ) from error
        log.warning("A transaction failed, so its messages are read again: %s", error)
        if isinstance(error, GroupMovedError):
            if self._was_refused:  # So it is fenced, which kafka-python's polls never say.
                self._member.rejoin(error)
            self._was_refused = True
