"""A confluent-kafka client that has lost the cluster is replaced, and nothing else is."""

from contextlib import closing, suppress

import pytest

from streamnb.consumers.kafka import connect
from streamnb.consumers.kafka.confluent import cluster as clusters
from streamnb.consumers.kafka.confluent import consumers, lifeline, producer
from streamnb.consumers.kafka.errors import UnreachableError
from streamnb.consumers.kafka.properties import Properties
from streamnb.consumers.kafka.topics import ensure_topic

from ..support import unique, wait_until
from .test_contract import write

QUICK = {"default.api.timeout.ms": "1000"}


@pytest.fixture
def cluster(bootstrap, monkeypatch):
    monkeypatch.setattr(lifeline, "CHECK_SECONDS", 0.5)
    monkeypatch.setattr(lifeline, "_ANSWER_SECONDS", 1)
    with closing(connect(bootstrap, "confluent", {})) as opened:
        yield opened


@pytest.fixture
def lose_next(monkeypatch, closed_port):
    """The next client of a kind knows only an address where no broker is."""

    def lose(module, name):
        kind, lost = getattr(module, name), [{"bootstrap.servers": closed_port}]
        monkeypatch.setattr(module, name, lambda given: kind(given | (lost.pop() if lost else {})))

    return lose


def test_a_lost_member_joins_and_a_lost_reader_starts_where_it_was_put(cluster, lose_next):
    topic = ensure_topic(cluster, unique("lifeline"), 1)
    write(cluster, topic, [b"a", b"b"])
    lose_next(consumers, "Consumer")
    with closing(cluster.member(topic.name, unique("group"), "name")) as member:
        member.join()
        assert wait_until(lambda: member.poll(0.1)).values[0] == b"a"
    lose_next(consumers, "Consumer")
    with closing(cluster.reader(topic.name, unique("group"))) as reader:
        reader.assign({0: 1})
        assert wait_until(lambda: reader.poll(0.1)).values == [b"b"]


@pytest.mark.usefixtures("cluster")
def test_a_client_whose_connection_is_busy_stays(bootstrap):
    with closing(connect(bootstrap, "confluent", {"fetch.max.wait.ms": "20000"})) as patient:
        topic = ensure_topic(patient, unique("lifeline"), 1)
        write(patient, topic, [b"a"])
        with closing(patient.reader(topic.name, unique("group"))) as reader:
            reader.assign({0: 0})
            wait_until(lambda: reader.poll(0.1))
            first = reader._lifeline.client
            assert not any(reader.poll(0.3) for _ in range(6))
            assert reader._lifeline.client is first
            write(patient, topic, [b"b"])
            assert wait_until(lambda: reader.poll(0.1)).values == [b"b"]


def test_a_replaced_reader_repeats_nothing(cluster, monkeypatch):
    topic = ensure_topic(cluster, unique("lifeline"), 1)
    write(cluster, topic, [b"a"])
    with closing(cluster.reader(topic.name, unique("group"))) as reader:
        reader.assign({0: 0})
        wait_until(lambda: reader.poll(0.1))
        line, first = reader._lifeline, reader._lifeline.client
        monkeypatch.setattr(line, "_connects", lambda client, _: client is not first)
        wait_until(lambda: not reader.poll(0.1) and line.client is not first)
        write(cluster, topic, [b"b"])
        assert wait_until(lambda: reader.poll(0.1)).values == [b"b"]


@pytest.mark.parametrize("count", [3, 100_010], ids=["in a flush", "with a full queue"])
def test_a_lost_producers_records_arrive_once_and_in_order(cluster, lose_next, count):
    topic = ensure_topic(cluster, unique("lifeline"), 1)
    values, found = [b"%d" % number for number in range(count)], []
    lose_next(producer, "Producer")
    with closing(cluster.producer()) as lost:
        lost.send(topic.name, [b"key"], [b"first"], [("name", b"value")])
        lost.send(topic.name, [None] * count, values)
        lost.flush()
    assert cluster.end_offsets(topic) == {0: count + 1}
    with closing(cluster.reader(topic.name, unique("group"))) as reader:
        reader.assign({0: 0})
        first = wait_until(lambda: reader.poll(0.1))
        assert (first.keys[0], list(first.headers(0))) == (b"key", [("name", b"value")])
        while len(first) + len(found) <= count:
            found += wait_until(lambda: reader.poll(0.1)).values
    assert first.values + found == [b"first", *values]


def test_a_cluster_with_lost_clients_answers_again(cluster, bootstrap, lose_next):
    topic = ensure_topic(cluster, unique("lifeline"), 1)
    lose_next(clusters, "AdminClient")
    lose_next(clusters, "Consumer")

    def answers():
        with suppress(UnreachableError):
            return lost.topic(topic.name), lost.end_offsets(topic)

    with closing(clusters.ConfluentCluster(Properties(bootstrap, QUICK))) as lost:
        assert wait_until(answers) == (topic, {0: 0})
