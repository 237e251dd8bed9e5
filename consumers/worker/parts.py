"""All that a worker opens before its first record, and how it is wired together."""

from contextlib import ExitStack, closing

from streamnb.storage.folder import StateFolder

from ..feedback.service import FeedbackService
from ..kafka.interface import Cluster
from ..kafka.topics import ensure_topic, input_topics
from ..pipeline.live import Live
from ..pipeline.predicting import Extras
from ..pipeline.warming import warm_up
from .answering.outlets import open_outlets
from .answering.predictor import Predictor
from .counts import Counts
from .dead_letters import DeadLetters
from .delivery.at_least_once import AtLeastOnce
from .delivery.exactly_once import ExactlyOnce
from .first_records import WaryDecoder, no_predictions_yet
from .learning.bad_labels import BadLabels
from .learning.learner import Learner
from .learning.saver import Saver
from .learning.start import OpenModel, restore
from .membership import Membership, backlog_test, place_group
from .settings import WorkerSettings
from .watch import Watch


class Parts:
    def __init__(
        self,
        cluster: Cluster,
        settings: WorkerSettings,
        open_model: OpenModel,
        counts: Counts,
        live: Live,
        opened: ExitStack,
    ) -> None:
        """`opened` closes them."""
        keep, group, max_bytes = opened.enter_context, settings.group_id, cluster.max_record_bytes

        # The topics and the model.
        inputs = {settings.labeled: True, settings.unlabeled: False}
        labeled, unlabeled = input_topics(cluster, inputs, create=settings.create_topics)
        folder = keep(StateFolder(settings.state))
        model, stream = restore(cluster, labeled, folder, settings, open_model)
        self.labeled, self.model = labeled, model
        if live.observer:  # Requests will come, and cannot wait for a compiler.
            warm_up(model)
        output = ensure_topic(cluster, settings.output, len(unlabeled.partitions))
        letters = ensure_topic(cluster, settings.dead_letter_topic, 1).name

        # The clients, and the place in the group, which is not joined yet.
        own_producer = keep(closing(cluster.producer()))
        reader = keep(closing(cluster.reader(labeled.name, group)))
        member = Membership(cluster, unlabeled.name, group, folder.path, stream.lineage)
        self.member = keep(closing(member))
        is_unproven = no_predictions_yet(cluster, group, unlabeled, output)
        place_group(cluster, member, unlabeled, group, settings.unlabeled_from)
        self.group_has_finished = backlog_test(cluster, member, unlabeled, group)
        self.delivery: AtLeastOnce | ExactlyOnce = (
            keep(closing(ExactlyOnce(cluster, member, unlabeled.name)))
            if settings.exactly_once
            else AtLeastOnce(member, own_producer)
        )

        # Learning.
        own_letters = DeadLetters(own_producer, letters, max_bytes, counts)
        self.bad_labels = BadLabels(cluster, labeled, group, own_letters)
        self.label_decoder = WaryDecoder(
            settings.labeled_fields,
            labeled=True,
            is_unproven=lambda: model.digest() == stream.origin,
        )
        saver = keep(closing(Saver(folder, model, stream)))
        self.learner = Learner(
            model, stream, reader, self.label_decoder, saver, self.bad_labels, counts, live
        )

        # Answering, all through the delivery's producer, so that one commit covers it.
        producer = self.delivery.producer
        self.letters = DeadLetters(producer, letters, max_bytes, counts)
        self.predictor = Predictor(
            WaryDecoder(settings.unlabeled_fields, labeled=False, is_unproven=is_unproven),
            producer,
            output.name,
            max_bytes,
            self.letters,
            counts,
            Extras(settings.losses, settings.explain, live.observer),
            open_outlets(cluster, settings, producer, len(unlabeled.partitions), counts),
        )

        self.feedback = settings.feedback and keep(
            closing(FeedbackService(cluster, settings, settings.feedback, counts))
        )
        feedback = self.feedback.topic if self.feedback else None
        self.watch = Watch(cluster, labeled, unlabeled, feedback, group, stream.lineage)
