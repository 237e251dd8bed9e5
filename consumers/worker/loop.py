"""The worker's life: catch up on labels, serve both topics, and stop cleanly."""

import logging
import threading
from contextlib import ExitStack

import streamnb
from streamnb.models.base import Model

from ..kafka.interface import Cluster
from ..pipeline.live import Live
from ..progress import Progress
from .answering.outlets import warn_of_unknown_routes
from .counts import Counts
from .first_records import NoValidRecordsError, take_back
from .learning.lineage import LabelsLostError
from .learning.start import OpenModel
from .parts import Parts
from .settings import WorkerSettings
from .timer import Timer

log = logging.getLogger(__name__)

# A message ends the wait at once, and labels are read before it is predicted. So this bounds only
# how long a label lies unread while nothing depends on it.
IDLE_SECONDS = 0.02
# A crash or a rebalance repeats this much work, and each commit costs two round trips.
COMMIT_SECONDS = 0.25


def _saved_or_default(saved: Model | None) -> Model:
    return streamnb.Classifier() if saved is None else saved


class Worker:
    """Call `run` once. Other threads may call `stop`, and use `counts`, `live` and `caught_up`."""

    def __init__(
        self, cluster: Cluster, settings: WorkerSettings, open_model: OpenModel = _saved_or_default
    ) -> None:
        self.counts = Counts()
        self.live = Live()
        self.caught_up = threading.Event()
        """Set once the labels that the topic held at the start are learned."""
        self._cluster = cluster
        self._settings = settings
        self._open_model = open_model
        self._stopping = False

    def stop(self) -> None:
        """Have `run` finish its batch, commit, checkpoint and return. Safe in a signal handler."""
        self._stopping = True

    def run(self) -> None:
        with ExitStack() as opened:
            parts = Parts(
                self._cluster, self._settings, self._open_model, self.counts, self.live, opened
            )
            self._checkpoint_timer = Timer(self._settings.checkpoint_every)
            try:
                self._catch_up(parts)
                if not self._stopping:
                    self._serve(parts)
            except LabelsLostError:
                # The topic cannot give back what was learned since the last checkpoint.
                parts.learner.checkpoint()
                raise
            except NoValidRecordsError as error:
                if error.topic == self._settings.unlabeled:
                    take_back(parts.member, error.starts)
                raise
            if not self._commit(parts):
                log.warning("The last commit failed, so some messages will be predicted again")
            parts.learner.checkpoint()
            log.info("Stopped at %s, after %s.", parts.learner.version, self.counts)

    def _catch_up(self, parts: Parts) -> None:
        """Before joining the group, so that no partition waits for a worker that is not ready."""
        learner = parts.learner
        log.info("Starting from %s.", learner.version)
        if parts.feedback and self._settings.until_caught_up:  # Its labels are to be learned too.
            while not self._stopping and not parts.feedback.has_finished():
                learner.step(IDLE_SECONDS)
                self._keep_house(parts)
        ends = self._cluster.end_offsets(parts.labeled)
        progress = Progress("Catching up on labels")
        while not self._stopping and not learner.has_reached(ends):
            progress.add(learner.step(IDLE_SECONDS))
            self._keep_house(parts)

    def _serve(self, parts: Parts) -> None:
        member, learner = parts.member, parts.learner
        log.info("Caught up at %s. Predicting %s.", learner.version, self._settings.unlabeled)
        warn_of_unknown_routes(self._settings, parts.model)
        self.caught_up.set()
        member.join()
        commit_timer = Timer(COMMIT_SECONDS)
        labels = 0
        while not self._stopping:
            # One batch of each topic a turn, so that neither starves the other.
            messages = parts.delivery.poll(0 if labels else IDLE_SECONDS)
            labels = 0 if member.joining else learner.step(0)
            if messages:
                with self.live.batch_timer():
                    parts.predictor.answer(messages, parts.model, learner.version)
            if commit_timer.due and not member.joining:
                self._commit(parts)
                if self._settings.until_caught_up and parts.group_has_finished():
                    return
                commit_timer.restart()
            self._keep_house(parts)

    def _commit(self, parts: Parts) -> bool:
        if 0 not in parts.member.partitions:
            return parts.delivery.commit({})
        # One worker speaks for the group on the labeled topic, which lag tools then show too.
        parts.bad_labels.report(parts.letters)
        if committed := parts.delivery.commit({parts.labeled.name: parts.learner.offsets}):
            parts.bad_labels.forget()
        return committed

    def _keep_house(self, parts: Parts) -> None:
        if parts.feedback:
            parts.feedback.raise_failure()
        self.live.turn()
        parts.watch.look_if_due(parts.learner, self.counts)
        if (
            self._checkpoint_timer.due
            and not parts.label_decoder.has_only_failed
            and parts.learner.start_checkpoint(patient=self.caught_up.is_set())
        ):
            self._checkpoint_timer.restart()
