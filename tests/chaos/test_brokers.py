"""Cases that need a broker of their own, to pause it or to have it compact at once."""

import signal
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing

import pytest

from deploy.kafka.broker import BrokerUnavailableError, LocalBroker
from streamnb.consumers.kafka import connect

from ..consumers.replay.test_replay import replayed
from ..consumers.support import PATIENCE, REAL_CLIENTS, Broker, unique, wait_until
from ..consumers.worker.rig import Rig, examples

pytestmark = pytest.mark.parametrize("client", REAL_CLIENTS)


@pytest.fixture(scope="module")
def own():
    try:
        with LocalBroker(settings={"log.cleaner.backoff.ms": "100"}) as broker:
            yield broker
    except BrokerUnavailableError as error:
        pytest.skip(str(error))


def test_catch_up_and_replay_finish_on_a_compacted_topic(own, client, tmp_path):
    rig = Rig(Broker(own.bootstrap), client, tmp_path)
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    rig.labeled = rig.broker.create(unique("compacted"), config=eager)
    for number, key in enumerate("abbbccccccd"):
        rig.label(examples(1, number), key=key, timestamp=1000 * (number + 1))
    wait_until(lambda: [each.offset() for each in rig.broker.read(rig.labeled)] == [0, 3, 9, 10])
    assert rig.catch_up() == 0
    assert (rig.saved().stream["position"], rig.labels_saved()) == ("0:11", 4)
    assert sum(replayed(rig, "--to", "0:7").model.class_weights.values()) == 2


def test_a_paused_broker_holds_the_producer_back_and_nothing_is_dropped(own, client):
    """That no commit passes an unfinished flush is in test_order.py."""
    broker, values = Broker(own.bootstrap), [bytes(100_000)] * 800  # More than a queue holds.
    topic = broker.create(unique("paused"))
    with (
        closing(connect(own.bootstrap, client)) as cluster,
        closing(cluster.producer()) as producer,
        ThreadPoolExecutor() as pool,
    ):
        producer.send(topic, [None], [b"first"])
        producer.flush()
        own.process.send_signal(signal.SIGSTOP)
        try:
            sending = pool.submit(producer.send, topic, [None] * len(values), values)
            assert wait([sending], 1).not_done
        finally:
            own.process.send_signal(signal.SIGCONT)
        sending.result(PATIENCE)
        producer.flush()
    assert broker.end(topic) == 1 + len(values)
