"""Notices what clients pass over in silence: a topic replaced, or grown."""

import logging
import re

from ..kafka.errors import BrokerError, UnreachableError
from ..kafka.interface import Cluster, Topic
from .learner import Learner
from .lineage import LabelsLostError

log = logging.getLogger(__name__)


def watch_topics(cluster: Cluster, labeled: Topic, unlabeled: Topic, learner: Learner) -> None:
    try:
        labels, messages = cluster.topic(labeled.name), cluster.topic(unlabeled.name)
    except UnreachableError as error:
        log.warning("Still trying: %s", error)
        return
    if labels is None or labels.id != labeled.id:
        raise LabelsLostError(f"{labeled.name} was deleted while the worker ran")
    if messages is None or messages.id != unlabeled.id:
        raise BrokerError(f"{unlabeled.name} was deleted while the worker ran; start it again")
    learner.follow(labels.partitions)


def other_lineages(cluster: Cluster, group: str, lineage: str) -> set[str]:
    """Those of the group's members, which carry them in their names, that differ from `lineage`."""
    try:
        names = cluster.member_names(group)
    except BrokerError:  # Such as a coordinator on the move. The next look will tell.
        return set()
    found = (re.fullmatch(r"streamnb-[0-9a-f]{32}\.([0-9a-f]{8})", name) for name in names)
    return {name[1] for name in found if name} - {lineage}
