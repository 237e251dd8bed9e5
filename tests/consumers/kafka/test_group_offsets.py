"""A member starts where its group stands, whatever its client would have assumed."""

import time
from contextlib import closing, suppress

import pytest
from kafka import TopicPartition
from kafka.errors import KafkaTimeoutError

from streamnb.consumers.kafka import connect

from ..support import PATIENCE, unique, wait_until
from .test_contract import read

_PROPERTIES = {
    # Longer than any test waits, so a poll must not sit it out.
    "default.api.timeout.ms": "200000",
    "heartbeat.interval.ms": "100",
    "metadata.max.age.ms": "100",
}


@pytest.fixture
def group():
    return unique("group")


@pytest.fixture
def topic(broker):
    broker.write(name := broker.create(unique("offsets")), [b"a", b"b", b"c"])
    return name


@pytest.fixture
def member(broker, client, topic, group):
    with (
        closing(connect(broker.bootstrap, client, _PROPERTIES)) as cluster,
        closing(cluster.member(topic, group, "only")) as member,
    ):
        yield member


def stays_silent_through_a_rebalance(member):
    values, seen = [], member.rebalances
    wait_until(lambda: values.extend(member.poll(0.05).values) or member.rebalances > seen)
    deadline = time.monotonic() + 1.5
    while time.monotonic() < deadline:
        values += member.poll(0.05).values
    assert (values, member.positions()) == ([], {})


@pytest.mark.parametrize(("ending", "rest"), [("commit", [b"c"]), ("abort", [b"b", b"c"])])
def test_a_member_waits_for_an_open_transaction_through_rebalances(
    broker, member, topic, group, ending, rest
):
    assert member.commit({0: 1})
    dying = broker.hold_offsets(group, {topic: 2})

    member.join()
    stays_silent_through_a_rebalance(member)
    broker.grow(topic, 2)
    stays_silent_through_a_rebalance(member)

    getattr(dying, f"{ending}_transaction")(PATIENCE)
    assert read(member, len(rest)) == rest


def test_a_partition_that_comes_back_is_read_from_the_offset_of_the_group(broker, member, topic):
    member.join()
    read(member, 3)
    assert member.commit({0: 1})
    broker.grow(topic, 2)
    wait_until(lambda: not member.poll(0.05) and len(member.partitions) == 2)
    broker.write(topic, [b"d"], partition=0)
    assert read(member, 3) == [b"b", b"c", b"d"]


@pytest.mark.parametrize("committed", [{}, {0: 1}])
def test_a_member_goes_on_from_the_oldest_message_that_is_left(broker, member, topic, committed):
    assert not committed or member.commit(committed)
    broker.expire(topic, 2)
    member.join()
    assert read(member, 1) == [b"c"]
    member.rewind()
    assert member.positions() == {}
    assert read(member, 1) == [b"c"]


@pytest.mark.parametrize("client", ["kafka-python"])
class TestAnAnswerThatCameTooLate:
    @pytest.fixture(autouse=True)
    def outdated_answer(self, member, topic):
        assert member.commit({0: 1})
        with suppress(KafkaTimeoutError):
            member._consumer.committed(TopicPartition(topic, 0), timeout_ms=0)
        assert member.commit({0: 2})

    def test_is_not_given_to_the_next_question(self, member):
        assert member.committed(range(1)) == {0: 2}

    def test_does_not_place_a_partition(self, member):
        member.join()
        assert read(member, 1) == [b"c"]
