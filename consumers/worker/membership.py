"""A worker's place in its consumer group."""

import logging
import re
import uuid
from pathlib import Path

from ..kafka.errors import BrokerError
from ..kafka.interface import Cluster, Member, Topic
from ..kafka.positions import Position, format_offsets, resolve

log = logging.getLogger(__name__)


def member_name(state: Path) -> str:
    """A name that outlives a crash, so that the next start need not wait for the old session."""
    path = state / "member-name"
    if not (path.exists() and re.fullmatch(rb"streamnb-[0-9a-f]{32}", path.read_bytes())):
        path.write_text(f"streamnb-{uuid.uuid4().hex}")
    return path.read_text()


def place_group(cluster: Cluster, member: Member, topic: Topic, start: Position) -> None:
    """Commit `start` for a new group, which applies it once for all its workers and restarts."""
    if committed := member.committed(topic.partitions):
        starts = cluster.start_offsets(topic)
        if expired := {each: at for each, at in committed.items() if at < starts[each]}:
            log.warning(
                "Messages of %s expired before they were predicted: the group was at %s, "
                "and the topic starts at %s",
                *(topic.name, format_offsets(expired), format_offsets(starts)),
            )
        return
    placed = start == "earliest" or member.commit(resolve(start, cluster, topic))
    # A worker that started at the same moment may have placed the group and joined it.
    if not placed and not member.committed(topic.partitions):
        raise BrokerError("cannot apply --from, as the group is in use; stop its other members")
