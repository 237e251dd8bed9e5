import os
import socket

import docker
import pytest
from testcontainers.community.kafka import KafkaContainer

from deploy.kafka.broker import BrokerUnavailableError, LocalBroker

from .support import REAL_CLIENTS, Broker


def docker_answers():
    try:
        return docker.from_env(timeout=5).ping()
    except docker.errors.DockerException:
        return False


@pytest.fixture(scope="session")
def bootstrap():
    """The address of a real broker: the one given, else a container, else a local process."""
    if given := os.environ.get("STREAMNB_TEST_BOOTSTRAP"):
        yield given
    elif docker_answers():
        container = (
            KafkaContainer()
            .with_kraft()
            .with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
            .with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
            .with_env("KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS", "0")
        )
        with container:
            yield container.get_bootstrap_server()
    else:
        try:
            with LocalBroker() as broker:
                yield broker.bootstrap
        except BrokerUnavailableError as error:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"no Kafka broker: STREAMNB_TEST_BOOTSTRAP is unset, no Docker, and {error}")


@pytest.fixture(scope="session")
def broker(bootstrap):
    return Broker(bootstrap)


@pytest.fixture(params=REAL_CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def closed_port():
    """A loopback address that refuses connections, held so that nothing else can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"
