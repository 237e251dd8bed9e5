"""Where predicted messages go, besides the output topic."""

import logging

from streamnb.models.base import Model
from streamnb.statistics.classes import class_name

from ...kafka.interface import Cluster, Producer
from ...kafka.topics import ensure_topic
from ..counts import Counts
from ..decoding import BatchDecoder
from ..settings import WorkerSettings
from ..timer import Allowance
from .predictor import Outlet
from .review import Reviewer
from .routes import Router

log = logging.getLogger(__name__)


def open_outlets(
    cluster: Cluster, settings: WorkerSettings, producer: Producer, partitions: int, counts: Counts
) -> list[Outlet]:
    """Makes the topics that are missing, routes with as many `partitions` as their source."""
    outlets: list[Outlet] = []
    max_bytes = cluster.max_record_bytes
    if settings.default_route:
        for name in settings.route_topics:
            ensure_topic(cluster, name, partitions)
        outlets.append(Router(settings.routes, settings.default_route, producer, max_bytes).send)
    if topic := settings.review:
        ensure_topic(cluster, topic, 1)
        decoder = BatchDecoder(settings.unlabeled_fields, labeled=False)
        allowance = Allowance(settings.review_rate, 60)
        outlets.append(Reviewer(topic, allowance, decoder, producer, max_bytes, counts).send)
    return outlets


def warn_of_unknown_routes(settings: WorkerSettings, model: Model) -> None:
    """Not an error, because a class may be learned later."""
    if model.ready and not settings.losses:
        for name in sorted(settings.routes.keys() - set(map(class_name, model.classes))):
            log.warning("--route names %r, which is no class of the model so far.", name)
