"""Finds topics, and makes the missing ones."""

import logging
import re
import time
from collections.abc import Mapping

from streamnb.errors import SettingsError

from .errors import BrokerError
from .interface import Cluster, Topic

log = logging.getLogger(__name__)

FORMAT_HEADER = ("streamnb-format", b"1")
"""Marks a record in streamnb's own shape, to which field options do not apply."""

# Labels are the truth that every model is rebuilt from, so they stay for ever.
_KEEP_EVERYTHING = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
_APPEAR_SECONDS = 15


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name) or name in (".", ".."):
        raise SettingsError(
            f"{name!r} cannot name a topic; use up to 249 letters, digits, '.', '_' and '-'"
        )


def input_topics(cluster: Cluster, labeled: Mapping[str, bool], *, create: bool) -> list[Topic]:
    """The topics named by the keys of `labeled`, whose values say which of them hold labels."""
    if not create and (missing := [name for name in labeled if not cluster.topic(name)]):
        raise BrokerError(
            f"there is no topic {' or '.join(missing)}; check the name, or pass --create-topics"
        )
    # One partition gives labels one order, and so every worker the same model.
    return [
        ensure_topic(cluster, name, 1, _KEEP_EVERYTHING) if labels else ensure_topic(cluster, name)
        for name, labels in labeled.items()
    ]


def as_it_is_now(cluster: Cluster, topic: Topic) -> Topic | None:
    """None if it was deleted, even if another has taken its name."""
    found = cluster.topic(topic.name)
    return found if found and found.id == topic.id else None


def ensure_topic(
    cluster: Cluster,
    name: str,
    partitions: int | None = None,
    config: Mapping[str, str] | None = None,
) -> Topic:
    if topic := cluster.topic(name):
        return topic
    cluster.create_topic(name, partitions, config or {})
    deadline = time.monotonic() + _APPEAR_SECONDS
    while not (topic := cluster.topic(name)):
        if time.monotonic() > deadline:
            raise BrokerError(f"the new topic {name} has not appeared; check the brokers' logs")
        time.sleep(0.05)
    log.info("Created the topic %s", name)
    return topic
