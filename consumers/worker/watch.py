"""Notices what clients pass over in silence: a topic replaced or grown, or another lineage."""

import logging
import re
from functools import partial

from ..kafka.errors import BrokerError, TopicDeletedError, UnreachableError
from ..kafka.interface import Cluster, Topic
from ..kafka.topics import as_it_is_now
from .counts import Counts
from .learning.learner import Learner
from .learning.lineage import LabelsLostError
from .timer import Timer

log = logging.getLogger(__name__)

WATCH_SECONDS = 5.0


class Watch:
    def __init__(
        self,
        cluster: Cluster,
        labeled: Topic,
        unlabeled: Topic,
        feedback: Topic | None,
        group: str,
        lineage: str,
    ) -> None:
        self._cluster, self._labeled = cluster, labeled
        self._other_inputs = [unlabeled, feedback] if feedback else [unlabeled]
        self._read_notes = partial(cluster.commit_notes, unlabeled, group)
        self._lineage = lineage
        self._others: set[str] = set()
        # Commits from before the start may be those of workers that are long gone.
        self._seen = self._read_notes()
        self._timer = Timer(WATCH_SECONDS)

    def look_if_due(self, learner: Learner, counts: Counts) -> None:
        if self._timer.due:
            self._look_at_topics(learner)
            self._look_at_lineages()
            counts.other_lineages = len(self._others)
            self._timer.restart()

    def _look_at_topics(self, learner: Learner) -> None:
        try:
            if not (labeled := as_it_is_now(self._cluster, self._labeled)):
                raise LabelsLostError(f"{self._labeled.name} was deleted while the worker ran")
            for topic in self._other_inputs:
                if not as_it_is_now(self._cluster, topic):
                    raise TopicDeletedError(topic.name)
        except UnreachableError as error:
            log.warning("Still trying: %s", error)
            return
        learner.follow(labeled.partitions)

    def _look_at_lineages(self) -> None:
        """Finds the others that have committed since the last look."""
        try:
            notes = self._read_notes()
        except BrokerError:  # Such as a coordinator on the move. The next look will tell.
            return
        fresh = {note for _, _, note in notes - self._seen if re.fullmatch("[0-9a-f]{8}", note)}
        others = fresh - {self._lineage}
        if others - self._others:
            log.error(
                "this worker has lineage %s and others in its group have %s, so their verdicts "
                "differ; start them all from one checkpoint with --base and a new --state folder",
                *(self._lineage, ", ".join(sorted(others))),
            )
        self._seen, self._others = notes, others
