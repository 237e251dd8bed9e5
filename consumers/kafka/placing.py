"""Where a member reads after a rebalance, the same for both clients.

Left to itself, either client can repeat what the group has done. librdkafka waits for offsets that
an open transaction holds, but after a rebalance in that wait it reads from the partition's start.
kafka-python keeps its place in a partition that it gets back, though others read it meanwhile.
"""

import logging
import time
from collections.abc import Sequence
from typing import Any, Protocol

from .errors import UnreachableError
from .interface import Batch, Consumer, Offsets

log = logging.getLogger(__name__)

# A lookup holds up the worker, so it is short and repeated. It lengthens, for a slow broker's sake.
_LOOKUP_SECONDS = 0.5
_SHARE_OF_WAIT = 0.1


class GroupConsumer(Consumer, Protocol):
    """A client's own steps. It also has the rest of a Member."""

    @property
    def joining(self) -> bool: ...

    @property
    def partitions(self) -> set[int]: ...

    @property
    def rebalances(self) -> int: ...

    def look_up(self, partitions: Sequence[int], seconds: float) -> Offsets:
        """The group's offsets, once no transaction holds them."""

    def move_to(self, offsets: Offsets) -> bool:
        """Read on from there, or from the oldest record after it. If False, poll and try again."""


class PlacedMember:
    """A Member that gives no record and no position until it is at its group's offsets."""

    def __init__(self, consumer: GroupConsumer, topic: str, timeout: float) -> None:
        self._client, self._topic, self._timeout = consumer, topic, timeout
        self._placed_after: int | None = consumer.rebalances
        self._waiting_since: float | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._client, name)

    @property
    def _is_placed(self) -> bool:
        return self._placed_after == self._client.rebalances

    def poll(self, timeout: float) -> Batch:
        batch = self._client.poll(timeout)
        if self._is_placed:
            return batch
        if not self._client.joining:
            self._place()
        return Batch(self._topic)

    def positions(self) -> Offsets:
        return self._client.positions() if self._is_placed else {}

    def rewind(self) -> None:
        self._placed_after = None

    def committed(self, partitions: range) -> Offsets:
        return self._client.look_up(partitions, self._timeout)

    def _place(self) -> None:
        rebalances, held = self._client.rebalances, sorted(self._client.partitions)
        if not held or self._move_to_group(held):
            self._placed_after, self._waiting_since = rebalances, None

    def _move_to_group(self, held: list[int]) -> bool:
        now = time.monotonic()
        seconds = _LOOKUP_SECONDS + _SHARE_OF_WAIT * (now - (self._waiting_since or now))
        try:
            found = self._client.look_up(held, min(seconds, self._timeout))
        except UnreachableError:
            if self._waiting_since is None:
                log.warning("An open transaction or an outage holds up the group's offsets.")
                self._waiting_since = now
            return False
        return self._client.move_to(dict.fromkeys(held, 0) | found)
