"""A replay from start to end."""

from streamnb.errors import SettingsError

from ..kafka.errors import BrokerError
from ..kafka.interface import Cluster, Offsets, Topic
from ..kafka.positions import resolve
from ..worker.learning.start import OpenModel
from .rebuild import rebuild
from .rescore import rescore
from .settings import ReplaySettings


def run_replay(cluster: Cluster, settings: ReplaySettings, open_model: OpenModel) -> str:
    """Returns the `model` value of the result."""
    labeled = _existing(cluster, settings.labeled)
    # First, so that a wrong position does not wait for the whole rebuild.
    stretch = _stretch(cluster, settings.unlabeled, settings) if settings.unlabeled else None
    model, stream = rebuild(cluster, labeled, settings, open_model)
    if stretch:
        rescore(cluster, *stretch, settings, model, stream.name)
    return stream.name


def _stretch(
    cluster: Cluster, name: str, settings: ReplaySettings
) -> tuple[Topic, Offsets, Offsets]:
    topic = _existing(cluster, name)
    starts = resolve(settings.unlabeled_from or "earliest", cluster, topic)
    ends = resolve(settings.until or "latest", cluster, topic)
    if starts != ends and all(ends[partition] <= at for partition, at in starts.items()):
        raise SettingsError("--until is before --from; give the earlier position as --from")
    return topic, starts, ends


def _existing(cluster: Cluster, name: str) -> Topic:
    if topic := cluster.topic(name):
        return topic
    raise BrokerError(f"there is no topic {name}; check the name")
