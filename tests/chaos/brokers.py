"""Brokers of the campaign's own, which it may kill."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from deploy.kafka.broker import LocalBroker, new_cluster_id

# Short, so that a dead worker or broker is noticed within seconds.
_IMPATIENT = {
    "group.min.session.timeout.ms": "1000",
    "broker.session.timeout.ms": "5000",
    "broker.heartbeat.interval.ms": "500",
}


@contextmanager
def local_cluster(count):
    """Brokers whose node ids count from 1. Each is also a controller."""
    cluster_id = new_cluster_id()
    brokers = [LocalBroker(settings=_IMPATIENT, cluster_id=cluster_id) for _ in range(count)]
    voters = ",".join(f"{node}@{each.controller}" for node, each in enumerate(brokers, 1))
    for node, broker in enumerate(brokers, 1):
        broker.settings |= {
            "node.id": node,
            "controller.quorum.voters": voters,
            "default.replication.factor": count,
            "offsets.topic.replication.factor": count,
            "transaction.state.log.replication.factor": count,
            "min.insync.replicas": count // 2 + 1,
            "transaction.state.log.min.isr": count // 2 + 1,
        }
    with ExitStack() as running:
        with ThreadPoolExecutor(count) as pool:  # None is up until a majority is.
            list(pool.map(running.enter_context, brokers))
        yield brokers
