"""Two Kafka clients behind one small interface."""

from collections.abc import Mapping
from importlib.util import find_spec

from streamnb.errors import SettingsError

from .interface import Cluster
from .properties import Properties

CLIENTS = ("auto", "kafka-python", "confluent")


def connect(
    bootstrap: str, client: str = "auto", properties: Mapping[str, str] | None = None
) -> Cluster:
    """Open the cluster at `bootstrap`. `auto` prefers confluent-kafka, which is far faster."""
    checked = Properties(bootstrap, properties or {})
    if client != "kafka-python" and find_spec("confluent_kafka"):
        from .confluent.cluster import ConfluentCluster

        return ConfluentCluster(checked)
    if client == "confluent":
        raise SettingsError(
            "confluent-kafka is not installed; install streamnb[fast], or use --client kafka-python"
        )
    from .kafka_python.cluster import KafkaPythonCluster

    return KafkaPythonCluster(checked)
