"""Scores a stretch of the unlabeled topic again, without moving any group."""

import logging
from contextlib import closing

from streamnb.models.base import Model

from ..kafka.interface import Cluster, Offsets, Topic
from ..kafka.ranges import read_range
from ..kafka.topics import ensure_topic
from ..pipeline.predicting import Extras
from ..progress import Progress
from ..worker.answering.predictor import Predictor
from ..worker.counts import Counts
from ..worker.dead_letters import DeadLetters
from ..worker.decoding import BatchDecoder
from .settings import ReplaySettings

log = logging.getLogger(__name__)


def rescore(
    cluster: Cluster,
    topic: Topic,
    starts: Offsets,
    ends: Offsets,
    settings: ReplaySettings,
    model: Model,
    version: str,
) -> None:
    output = ensure_topic(cluster, str(settings.output), len(topic.partitions)).name
    ensure_topic(cluster, settings.dead_letter_topic, 1)
    counts, progress, max_bytes = Counts(), Progress("Scoring again"), cluster.max_record_bytes
    with closing(cluster.producer()) as producer:
        letters = DeadLetters(producer, settings.dead_letter_topic, max_bytes, counts)
        decoder = BatchDecoder(settings.unlabeled_fields, labeled=False)
        extras = Extras(settings.losses, settings.explain)
        predictor = Predictor(decoder, producer, output, max_bytes, letters, counts, extras)
        for batch in read_range(cluster, topic, settings.group, starts, ends):
            predictor.answer(batch, model, version)
            progress.add(len(batch))
        producer.flush()
    written = f"{counts.predictions:,} predictions and {counts.dead_letters:,} dead letters"
    log.info("Wrote %s for %s.", written, topic.name)
