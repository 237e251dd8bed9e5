"""Reads a stretch of a topic, outside any group."""

from collections.abc import Iterator
from contextlib import closing

from .errors import BrokerError
from .interface import Batch, Cluster, Offsets, Topic
from .topics import as_it_is_now

_POLL_SECONDS = 0.02
_IDLE_POLLS = 250  # Then the cluster is asked, which raises if it is out of reach.


def read_range(
    cluster: Cluster, topic: Topic, group: str, starts: Offsets, ends: Offsets
) -> Iterator[Batch]:
    """The committed records from `starts` up to, and not including, `ends`."""
    unread = {each: at for each, at in starts.items() if at < ends.get(each, 0)}
    if not unread:
        return
    with closing(cluster.reader(topic.name, group)) as reader:
        reader.assign(unread)
        idle = 0
        while unread:
            batch = reader.poll(_POLL_SECONDS)
            reached = unread | reader.positions()
            if any(at >= ends[each] for each, at in reached.items()):
                places = enumerate(zip(batch.partitions, batch.offsets, strict=True))
                batch = batch.take([row for row, (each, at) in places if at < ends[each]])
                unread = {each: at for each, at in reached.items() if at < ends[each]}
                if unread:
                    reader.assign(unread)
            else:
                unread = reached
            idle = 0 if batch else idle + 1
            if batch:
                yield batch
            elif idle % _IDLE_POLLS == 0 and not as_it_is_now(cluster, topic):
                raise BrokerError(f"{topic.name} was deleted while it was read; start again")
