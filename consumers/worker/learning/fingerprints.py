"""Notices a log that lost its end, as in an unclean leader election, and has since grown back."""

import hashlib
from collections.abc import Mapping

from ...kafka.interface import Batch, Cluster, Topic
from ...kafka.ranges import read_range


def last_records(batch: Batch) -> dict[str, str]:
    """The offset and a hash of each partition's last record."""
    rows = dict(zip(batch.partitions, range(len(batch)), strict=True))
    return {
        str(partition): f"{batch.offsets[row]}:{_hash(batch.values[row])}"
        for partition, row in rows.items()
    }


def is_rewritten(cluster: Cluster, topic: Topic, last: Mapping[str, str], group: str) -> bool:
    """Whether another record has taken the offset of one in `last`. One that is gone has not."""
    starts, ends = {}, {}
    for partition, first in cluster.start_offsets(topic).items():
        offset = last.get(str(partition), "").partition(":")[0]
        if offset.isdecimal() and int(offset) >= first:
            starts[partition], ends[partition] = int(offset), int(offset) + 1
    held = cluster.end_offsets(topic)
    ends = {partition: min(end, held[partition]) for partition, end in ends.items()}
    batches = read_range(cluster, topic, group, starts, ends)
    found = {each: mark for batch in batches for each, mark in last_records(batch).items()}
    return not found.items() <= last.items()


def _hash(value: bytes | None) -> str:
    return hashlib.sha256(value or b"").hexdigest()[:8]
