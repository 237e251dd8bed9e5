"""A worker's place in its consumer group."""

import logging
import re
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from ..kafka.errors import BrokerError, FencedError, UnreachableError
from ..kafka.interface import Batch, Cluster, Member, Offsets, Topic
from ..kafka.positions import Position, format_offsets, resolve

log = logging.getLogger(__name__)


def saved_name(file: Path) -> str | None:
    saved = file.read_text("latin-1") if file.exists() else ""
    return saved if re.fullmatch(r"streamnb-[0-9a-f]{32}", saved) else None


def new_name(file: Path) -> str:
    file.write_text(name := f"streamnb-{uuid.uuid4().hex}")
    return name


class Membership:
    """A group member whose name outlives a crash, so a restart need not wait for the old session.

    When fenced, it joins again under a new name. That happens to a copied state folder, and after
    an outage, when a broker answers a member's own attempts to rejoin out of order.
    """

    def __init__(
        self, cluster: Cluster, topic: str, group: str, state: Path, lineage: str = ""
    ) -> None:
        """`lineage` is stored with each commit."""
        self._open = partial(cluster.member, topic, group, note=lineage)
        self._past_rebalances = 0
        self._topic = topic
        self.state = state
        self._name_file = state / "member-name"
        self.name = saved_name(self._name_file) or new_name(self._name_file)
        self._member = self._open(self.name)

    def __getattr__(self, name: str) -> Any:
        """The rest of a Member is the present one's."""
        return getattr(self._member, name)

    @property
    def rebalances(self) -> int:
        return self._past_rebalances + self._member.rebalances

    def poll(self, timeout: float) -> Batch:
        try:
            return self._member.poll(timeout)
        except FencedError as error:
            self.rejoin(error)
            return Batch(self._topic)

    def commit(self, offsets: Offsets, others: Mapping[str, Offsets] = {}) -> bool:
        try:
            return self._member.commit(offsets, others)
        except FencedError as error:
            self.rejoin(error)
            return False

    def rejoin(self, error: BrokerError) -> None:
        log.warning("Joining again under a new name, because %s", error)
        try:
            fresh = self._open(name := new_name(self._name_file))
        except UnreachableError as outage:  # The group's next refusal brings it here again.
            log.warning("Still trying: %s", outage)
            return
        self.name, self._past_rebalances = name, self.rebalances + 1
        fenced, self._member = self._member, fresh
        fenced.close()
        self._member.join()

    def close(self) -> None:
        self._member.close()


def last_commits(cluster: Cluster, topic: Topic, group: str) -> Offsets:
    """Unlike a member's `committed`, this does not wait for a dead worker's transaction."""
    return {each: at for each, at, _ in cluster.commit_notes(topic, group) if at >= 0}


def place_group(
    cluster: Cluster, member: Member, topic: Topic, group: str, start: Position
) -> None:
    """Commit `start` for a new group, which applies it once for all its workers and restarts."""
    if committed := last_commits(cluster, topic, group):
        starts = cluster.start_offsets(topic)
        if expired := {each: at for each, at in committed.items() if at < starts[each]}:
            log.warning(
                "Messages of %s expired before they were predicted: the group was at %s, "
                "and the topic starts at %s",
                *(topic.name, format_offsets(expired), format_offsets(starts)),
            )
        return
    log.info("The group %s has no offsets, so it starts at --from.", group)
    placed = start == "earliest" or member.commit(resolve(start, cluster, topic))
    # A worker that started at the same moment may have placed the group and joined it.
    if not placed and not last_commits(cluster, topic, group):
        raise BrokerError("cannot apply --from, as the group is in use; stop its other members")


def reaches(committed: Offsets, starts: Offsets, ends: Offsets) -> bool:
    """Whether each record before `ends` is committed or has expired."""
    return all(max(committed.get(each, 0), starts[each]) >= end for each, end in ends.items())


def backlog_test(cluster: Cluster, member: Member, topic: Topic, group: str) -> Callable[[], bool]:
    """A test of whether the group has committed all that `topic` holds now."""
    starts, ends = cluster.start_offsets(topic), cluster.end_offsets(topic)

    def has_passed() -> bool:
        if member.joining:
            return False
        try:
            committed = last_commits(cluster, topic, group)
        except UnreachableError:
            return False
        return reaches(committed, starts, ends)

    return has_passed
