"""Notices what clients pass over in silence: a topic replaced, or grown."""

import logging
import re
from functools import partial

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


class LineageWatch:
    """Notices workers of the group that predict with another model, by what they commit."""

    def __init__(self, cluster: Cluster, topic: Topic, group: str, lineage: str) -> None:
        self._look = partial(cluster.commit_notes, topic, group)
        self._lineage = lineage
        self._others: set[str] = set()
        # Commits from before the start may be those of workers that are long gone.
        self._seen = self._look()

    def count_others(self) -> int:
        """The other lineages that have committed since the last call."""
        try:
            notes = self._look()
        except BrokerError:  # Such as a coordinator on the move. The next look will tell.
            return len(self._others)
        fresh = {note for _, _, note in notes - self._seen if re.fullmatch("[0-9a-f]{8}", note)}
        others = fresh - {self._lineage}
        if others - self._others:
            log.error(
                "this worker has lineage %s and others in its group have %s, so their verdicts "
                "differ; start them all from one checkpoint with --base and a new --state folder",
                *(self._lineage, ", ".join(sorted(others))),
            )
        self._seen, self._others = notes, others
        return len(others)
