"""The worker's life: set up, catch up on labels, serve both topics, and stop cleanly."""

import logging
import threading
from contextlib import ExitStack, closing

import streamnb
from streamnb.models.base import Model
from streamnb.storage.folder import StateFolder

from ..feedback.service import FeedbackService
from ..kafka.errors import UnreachableError
from ..kafka.interface import Cluster
from ..kafka.topics import ensure_topic, input_topics
from ..pipeline.live import Live
from ..pipeline.predicting import Extras
from ..pipeline.warming import warm_up
from ..progress import Progress
from .at_least_once import AtLeastOnce
from .bad_labels import BadLabels
from .counts import Counts
from .dead_letters import DeadLetters
from .exactly_once import ExactlyOnce
from .first_records import NoValidRecordsError, WaryDecoder, no_predictions_yet, take_back
from .learner import Learner
from .lineage import LabelsLostError
from .membership import Membership, place_group
from .outlets import open_outlets, warn_of_unknown_routes
from .predictor import Predictor
from .saver import Saver
from .settings import WorkerSettings
from .start import OpenModel, restore
from .timer import Timer
from .watch import LineageWatch, watch_topics

log = logging.getLogger(__name__)

# A message ends the wait at once, and labels are read before it is predicted. So this bounds only
# how long a label lies unread while nothing depends on it.
IDLE_SECONDS = 0.02
# A crash or a rebalance repeats this much work, and each commit costs two round trips.
COMMIT_SECONDS = 0.25
WATCH_SECONDS = 5.0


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
            self._set_up(opened)
            try:
                self._catch_up()
                if not self._stopping:
                    self._serve()
            except LabelsLostError:
                # The topic cannot give back what was learned since the last checkpoint.
                self._learner.checkpoint()
                raise
            except NoValidRecordsError as error:
                if error.topic == self._unlabeled.name:
                    take_back(self._member, error.starts)
                raise
            if not self._commit():
                log.warning("The last commit failed, so some messages will be predicted again")
            self._learner.checkpoint()
            log.info("Stopped at %s, after %s.", self._learner.version, self.counts)

    def _set_up(self, opened: ExitStack) -> None:
        cluster, settings, counts = self._cluster, self._settings, self.counts
        inputs = {settings.labeled: True, settings.unlabeled: False}
        self._labeled, self._unlabeled = input_topics(
            cluster, inputs, create=settings.create_topics
        )
        folder = opened.enter_context(StateFolder(settings.state))
        self._model, stream = restore(cluster, self._labeled, folder, settings, self._open_model)
        if self.live.observer:  # Requests will come, and cannot wait for a compiler.
            warm_up(self._model)
        output = ensure_topic(cluster, settings.output, len(self._unlabeled.partitions))
        ensure_topic(cluster, settings.dead_letter_topic, 1)

        group, max_bytes = settings.group_id, cluster.max_record_bytes
        producer = opened.enter_context(closing(cluster.producer()))
        reader = opened.enter_context(closing(cluster.reader(settings.labeled, group)))
        self._member = opened.enter_context(
            closing(Membership(cluster, settings.unlabeled, group, folder.path, stream.lineage))
        )
        is_unproven = no_predictions_yet(cluster, group, self._unlabeled, output)
        place_group(cluster, self._member, self._unlabeled, group, settings.unlabeled_from)
        self._message_starts = cluster.start_offsets(self._unlabeled)
        self._message_ends = cluster.end_offsets(self._unlabeled)

        self._delivery: AtLeastOnce | ExactlyOnce = (
            opened.enter_context(closing(ExactlyOnce(cluster, self._member, settings.unlabeled)))
            if settings.exactly_once
            else AtLeastOnce(self._member, producer)
        )
        own_letters = DeadLetters(producer, settings.dead_letter_topic, max_bytes, counts)
        producer = self._delivery.producer
        self._letters = letters = DeadLetters(
            producer, settings.dead_letter_topic, max_bytes, counts
        )
        self._bad_labels = BadLabels(cluster, self._labeled, self._member, own_letters)
        self._labels = WaryDecoder(
            settings.labeled_fields,
            labeled=True,
            is_unproven=lambda: self._model.digest() == stream.origin,
        )
        messages = WaryDecoder(settings.unlabeled_fields, labeled=False, is_unproven=is_unproven)
        saver = opened.enter_context(closing(Saver(folder, self._model, stream)))
        self._learner = Learner(
            self._model, stream, reader, self._labels, saver, self._bad_labels, counts, self.live
        )
        self._predictor = Predictor(
            messages,
            producer,
            settings.output,
            max_bytes,
            letters,
            counts,
            Extras(settings.losses, settings.explain, self.live.observer),
            open_outlets(cluster, settings, producer, len(self._unlabeled.partitions), counts),
        )
        self._feedback = None
        if settings.feedback:
            service = FeedbackService(cluster, settings, settings.feedback, counts)
            self._feedback = opened.enter_context(closing(service))
        self._checkpoint_timer = Timer(settings.checkpoint_every)
        self._lineages = LineageWatch(cluster, self._unlabeled, group, stream.lineage)
        self._watch_timer = Timer(WATCH_SECONDS)

    def _catch_up(self) -> None:
        """Before joining the group, so that no partition waits for a worker that is not ready."""
        log.info("Starting from %s.", self._learner.version)
        if self._feedback and self._settings.until_caught_up:  # Its labels are to be learned too.
            while not self._stopping and not self._feedback.has_finished():
                self._learner.step(IDLE_SECONDS)
                self._keep_house()
        ends = self._cluster.end_offsets(self._labeled)
        progress = Progress("Catching up on labels")
        while not self._stopping and not self._learner.has_reached(ends):
            progress.add(self._learner.step(IDLE_SECONDS))
            self._keep_house()

    def _serve(self) -> None:
        member, learner, predictor = self._member, self._learner, self._predictor
        log.info("Caught up at %s. Predicting %s.", learner.version, self._unlabeled.name)
        warn_of_unknown_routes(self._settings, self._model)
        self.caught_up.set()
        member.join()
        commit_timer = Timer(COMMIT_SECONDS)
        labels = 0
        while not self._stopping:
            # One batch of each topic a turn, so that neither starves the other.
            messages = self._delivery.poll(0 if labels else IDLE_SECONDS)
            labels = 0 if member.joining else learner.step(0)
            if messages:
                with self.live.batch_timer():
                    predictor.answer(messages, self._model, learner.version)
            if commit_timer.due and not member.joining:
                self._commit()
                if self._settings.until_caught_up and self._group_has_finished():
                    return
                commit_timer.restart()
            self._keep_house()

    def _commit(self) -> bool:
        if 0 not in self._member.partitions:
            return self._delivery.commit({})
        # One worker speaks for the group on the labeled topic, which lag tools then show too.
        self._bad_labels.report(self._letters)
        if committed := self._delivery.commit({self._labeled.name: self._learner.offsets}):
            self._bad_labels.forget()
        return committed

    def _group_has_finished(self) -> bool:
        if self._member.joining:
            return False
        try:
            committed = self._member.committed(self._unlabeled.partitions)
        except UnreachableError:
            return False
        return all(
            max(committed.get(partition, 0), self._message_starts[partition]) >= end
            for partition, end in self._message_ends.items()
        )

    def _keep_house(self) -> None:
        if self._feedback:
            self._feedback.raise_failure()
        self.live.turn()
        if self._watch_timer.due:
            watch_topics(self._cluster, self._labeled, self._unlabeled, self._learner)
            self.counts.other_lineages = self._lineages.count_others()
            self._watch_timer.restart()
        if (
            self._checkpoint_timer.due
            and not self._labels.has_only_failed
            and self._learner.start_checkpoint(patient=self.caught_up.is_set())
        ):
            self._checkpoint_timer.restart()
