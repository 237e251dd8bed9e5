"""What every implementation of the Kafka interface promises."""

import time
from contextlib import ExitStack, closing

import pytest
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition

from streamnb.consumers.kafka import connect
from streamnb.consumers.kafka.errors import (
    DeliveryError,
    FencedError,
    OffsetGoneError,
    UnreachableError,
)
from streamnb.consumers.kafka.interface import Topic
from streamnb.consumers.kafka.memory import MemoryCluster
from streamnb.consumers.kafka.positions import Time, resolve
from streamnb.consumers.kafka.topics import ensure_topic
from streamnb.errors import SettingsError

from ..support import PATIENCE, REAL_CLIENTS, unique, wait_until

real_only = pytest.mark.parametrize("cluster", REAL_CLIENTS, indirect=True)


@pytest.fixture(params=["memory", *REAL_CLIENTS])
def cluster(request):
    if request.param == "memory":
        yield MemoryCluster()
        return
    # Longer than any test waits, so none can pass by sitting out a session.
    patient = {"session.timeout.ms": "200000", "heartbeat.interval.ms": "100"}
    with closing(connect(request.getfixturevalue("bootstrap"), request.param, patient)) as opened:
        yield opened


@pytest.fixture
def keep(cluster):
    with ExitStack() as stack:
        yield lambda opened: stack.enter_context(closing(opened))


@pytest.fixture
def topic(cluster):
    return ensure_topic(cluster, unique("contract"), 1)


def write(cluster, topic, values, keys=None, headers=()):
    with closing(cluster.producer()) as producer:
        producer.send(topic.name, keys or [None] * len(values), values, headers)
        producer.flush()


def read(consumer, count):
    values = []
    wait_until(lambda: values.extend(consumer.poll(0.1).values) or len(values) >= count)
    return values


def reader_at(cluster, topic, offset):
    reader = cluster.reader(topic.name, "unused")
    reader.assign({0: offset})
    return reader


def joined(cluster, topic, group, name):
    member = cluster.member(topic.name, group, name)
    member.join()
    return member


def test_asking_for_a_topic_does_not_create_it(cluster):
    name = unique("missing")
    assert cluster.topic(name) is None
    assert cluster.topic(name) is None


@pytest.mark.parametrize("use", ["offsets", "reading", "writing"])
def test_using_a_topic_that_is_gone_does_not_create_it(broker, client, use):
    gone = Topic(unique("gone"), "", range(1))
    hasty = {"default.api.timeout.ms": "3000", "delivery.timeout.ms": "1000"}
    with closing(connect(broker.bootstrap, client, hasty)) as cluster:
        if use == "offsets":
            with pytest.raises(UnreachableError):
                cluster.end_offsets(gone)
        elif use == "reading":
            with closing(reader_at(cluster, gone, 0)) as reader:
                assert not reader.poll(1)
        else:
            with pytest.raises(DeliveryError):
                write(cluster, gone, [b"a"])
    assert not broker.partitions(gone.name)


def test_creating_a_topic_twice_changes_nothing(cluster):
    topic = ensure_topic(cluster, unique("twice"), 3)
    cluster.create_topic(topic.name, 5, {})
    assert cluster.topic(topic.name) == topic
    assert cluster.start_offsets(topic) == cluster.end_offsets(topic) == {0: 0, 1: 0, 2: 0}


@real_only
def test_the_offsets_of_a_new_topic_are_waited_for(cluster, broker):
    with broker.late_topic() as name:
        assert cluster.end_offsets(Topic(name, "", range(1))) == {0: 0}


def test_records_come_back_as_columns(cluster, topic, keep):
    write(cluster, topic, [b"a", b"b", b""], [b"k", None, b"j"], [("h", b"1")])
    reader = keep(reader_at(cluster, topic, 2))
    batch = wait_until(lambda: reader.poll(0.1))
    assert (batch.keys, batch.values) == ([b"j"], [b""])
    assert batch.origins([0]) == [f"{topic.name}:0:2"]
    assert list(batch.headers(0)) == [("h", b"1")]
    assert reader.positions() == {0: 3}
    assert not reader.poll(0)


def test_order_holds_when_the_queue_overflows(cluster, topic, keep):
    values = [b"%d" % number for number in range(25_000)]
    write(cluster, topic, values)
    assert read(keep(reader_at(cluster, topic, 0)), len(values)) == values


def test_a_reader_never_rewinds(cluster, topic, keep):
    write(cluster, topic, [b"a"])
    with pytest.raises(OffsetGoneError):
        read(keep(reader_at(cluster, topic, 5)), 1)


def test_the_largest_record_is_delivered_and_a_larger_one_fails_for_good(cluster, topic, keep):
    producer = keep(cluster.producer())
    producer.send(topic.name, [b"k"], [bytes(cluster.max_record_bytes - 1)], [("h" * 20, b"1")])
    producer.flush()
    producer.send(topic.name, [None], [bytes(2 * cluster.max_record_bytes)])
    for _ in range(2):
        with pytest.raises(DeliveryError, match=topic.name):
            producer.flush()


def test_a_group_resumes_at_its_commit_and_closing_commits_nothing(cluster, topic, keep):
    group = unique("group")
    write(cluster, topic, [b"a", b"b", b"c"])
    with closing(joined(cluster, topic, group, "first")) as first:
        assert first.committed(topic.partitions) == {}
        assert read(first, 3) == [b"a", b"b", b"c"]
        assert first.commit({0: 1})
    second = keep(joined(cluster, topic, group, "second"))
    assert read(second, 2) == [b"b", b"c"]
    assert second.committed(topic.partitions) == {0: 1}


def test_a_new_group_can_be_placed_before_it_joins(cluster, topic, keep):
    write(cluster, topic, [b"a", b"b"])
    member = keep(cluster.member(topic.name, unique("group"), "only"))
    assert member.commit({0: 1})
    member.join()
    assert read(member, 1) == [b"b"]


def test_positions_resolve(cluster, topic):
    write(cluster, topic, [b"a", b"b"])
    time.sleep(0.01)
    between = int(time.time() * 1000)
    write(cluster, topic, [b"c"])
    places = ["earliest", {0: 1}, Time(between), Time(between + 10**7), "latest"]
    assert [resolve(place, cluster, topic)[0] for place in places] == [0, 1, 2, 3, 3]
    for outside in ({0: 4}, {1: 0}):
        with pytest.raises(SettingsError, match="from 0:0 to 0:3"):
            resolve(outside, cluster, topic)


@real_only
def test_aborted_records_are_hidden_and_positions_pass_markers(cluster, topic, keep, broker):
    broker.write_transaction(topic.name, [b"kept"], commit=True)
    broker.write_transaction(topic.name, [b"aborted"], commit=False)
    wait_until(lambda: cluster.end_offsets(topic) == {0: 4})
    reader, values = keep(reader_at(cluster, topic, 0)), []
    wait_until(lambda: values.extend(reader.poll(0.1).values) or reader.positions() == {0: 4})
    assert values == [b"kept"]


@real_only
def test_an_open_transaction_holds_back_the_end_and_the_position(cluster, topic, keep, broker):
    write(cluster, topic, [b"a"])
    writer = broker.open_transaction(topic.name, [b"b"])
    reader = keep(reader_at(cluster, topic, 0))
    assert read(reader, 1) == [b"a"]
    assert not reader.poll(0.2)
    assert cluster.end_offsets(topic) == reader.positions() == {0: 1}
    writer.commit_transaction(PATIENCE)
    assert read(reader, 1) == [b"b"]


@real_only
def test_a_reader_never_skips(cluster, topic, keep, broker):
    write(cluster, topic, [b"a", b"b", b"c"])
    broker.expire(topic.name, 2)
    assert cluster.start_offsets(topic) == {0: 2}
    with pytest.raises(OffsetGoneError):
        read(keep(reader_at(cluster, topic, 1)), 1)


@real_only
def test_a_record_that_the_broker_refuses_fails_the_flush(cluster):
    topic = ensure_topic(cluster, unique("small"), 1, {"max.message.bytes": "1000"})
    with pytest.raises(DeliveryError, match=topic.name):
        write(cluster, topic, [bytes(5000)])


@real_only
def test_a_member_of_the_same_name_takes_over_and_fences_the_first(cluster, topic, keep):
    group = unique("group")
    write(cluster, topic, [b"a"])
    first = keep(joined(cluster, topic, group, "twin"))
    read(first, 1)
    assert read(keep(joined(cluster, topic, group, "twin")), 1) == [b"a"]
    with pytest.raises(FencedError):
        first.commit({0: 1})


def test_a_group_finds_added_partitions(broker, client):
    name = broker.create(unique("growing"))
    broker.write(name, [b"a"])
    quick = {"metadata.max.age.ms": "500"}
    with (
        closing(connect(broker.bootstrap, client, quick)) as cluster,
        closing(joined(cluster, cluster.topic(name), unique("group"), "only")) as member,
    ):
        assert read(member, 1) == [b"a"]
        assert member.commit(member.positions())
        broker.grow(name, 2)
        broker.write(name, [b"b"], partition=1)
        assert read(member, 1) == [b"b"]


def test_a_join_that_new_partitions_cause_may_end_between_two_polls(broker):
    name, group = broker.create(unique("growing")), unique("group")
    with (
        closing(connect(broker.bootstrap, "kafka-python", {"metadata.max.age.ms": "100"})) as slow,
        closing(joined(slow, slow.topic(name), group, "only")) as member,
    ):
        wait_until(lambda: member.poll(0.1) or member.partitions)
        broker.grow(name, 2)
        wait_until(lambda: member.poll(0) or member.joining or len(member.partitions) == 2)
        wait_until(lambda: len(broker.members(group)[0].assignment.topic_partitions) == 2)
        wait_until(lambda: member.poll(0.1) or not member.joining)
        assert member.partitions == {0, 1}


def test_both_clients_agree_on_topic_ids_and_on_partitions_for_keys(broker):
    name = broker.create(unique("keys"), 7)
    keys = [b"key-%d" % number for number in range(100)]
    topics = set()
    for client in REAL_CLIENTS:
        with closing(connect(broker.bootstrap, client)) as cluster:
            topics.add(topic := cluster.topic(name))
            write(cluster, topic, keys, keys)
    assert len(topics) == 1
    assert len({(each.key(), each.partition()) for each in broker.read(name)}) == len(keys)


@pytest.mark.parametrize("codec", ["none", "gzip", "snappy", "lz4", "zstd"])
def test_each_client_reads_what_the_other_compressed(broker, codec):
    name = broker.create(unique("codec"))
    for offset, (client, other) in enumerate([REAL_CLIENTS, reversed(REAL_CLIENTS)]):
        with closing(connect(broker.bootstrap, client, {"compression.type": codec})) as cluster:
            write(cluster, topic := cluster.topic(name), [b"text " * 100])
        with (
            closing(connect(broker.bootstrap, other)) as cluster,
            closing(reader_at(cluster, topic, offset)) as reader,
        ):
            assert read(reader, 1) == [b"text " * 100]


def test_an_unreachable_broker_is_named_with_the_cause(client, closed_port):
    with pytest.raises(UnreachableError, match=f"{closed_port}.*(refused|REFUSED)"):
        connect(closed_port, client, {"default.api.timeout.ms": "500"}).topic("any")


@pytest.mark.parametrize("reading", REAL_CLIENTS)
def test_each_client_reads_the_note_that_either_committed(broker, client, reading):
    name, group = broker.create(unique("notes")), unique("group")
    with (
        closing(connect(broker.bootstrap, client)) as writer,
        closing(writer.member(name, group, "a", "0123456789abcdef01234567")) as member,
        closing(connect(broker.bootstrap, reading)) as reader,
    ):
        assert member.commit({0: 0})
        topic = reader.topic(name)
        for _ in range(200):  # A read past the note's end would often find a zero by luck.
            assert reader.commit_notes(topic, group) == {(0, 0, "0123456789abcdef01234567")}


def test_the_note_of_another_program_does_no_harm(broker, client):
    """Without a final zero, confluent-kafka reads on into whatever follows it in memory."""
    name, group = broker.create(unique("notes"), 4), unique("group")
    notes = {TopicPartition(name, n): OffsetAndMetadata(0, "é" * (4 + 8 * n)) for n in range(4)}
    with closing(KafkaConsumer(bootstrap_servers=broker.bootstrap, group_id=group)) as other:
        other.commit(notes)
    with closing(connect(broker.bootstrap, client)) as cluster:
        topic = cluster.topic(name)
        for _ in range(100):
            found = cluster.commit_notes(topic, group)
            assert {each[:2] for each in found} == {(n, 0) for n in range(4)}
