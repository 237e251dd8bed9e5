"""With --exactly-once, a committed reader sees each message answered once, whatever goes wrong."""

import shutil
import signal
import threading
from collections import Counter
from contextlib import closing

import pytest
from confluent_kafka import Consumer, TopicPartition
from kafka import KafkaProducer
from kafka.errors import KafkaError, RequestTimedOutError

from streamnb.consumers.kafka import connect
from streamnb.consumers.kafka.confluent.producer import ConfluentProducer
from streamnb.consumers.kafka.errors import (
    BrokerError,
    GroupMovedError,
    TopicDeletedError,
    UnreachableError,
)
from streamnb.consumers.kafka.kafka_python.producer import KafkaPythonProducer
from streamnb.consumers.kafka.transactions import Transactions
from streamnb.consumers.worker import loop
from streamnb.consumers.worker.delivery import exactly_once
from streamnb.consumers.worker.delivery.exactly_once import ExactlyOnce
from streamnb.consumers.worker.membership import Membership
from streamnb.consumers.worker.timer import Timer

from ..support import PATIENCE, unique, wait_until
from .rig import PROPERTIES, examples


def ids(rig):
    return Counter(each["id"] for each in rig.predictions())


def once(count):
    return Counter(f"m{number}" for number in range(count))


def test_a_worker_learns_while_the_commit_of_a_dead_one_is_open(rig, caplog):
    rig.label(examples(10))
    rig.ask(examples(5))
    dying = rig.broker.hold_offsets(f"streamnb.{rig.output}", {rig.labeled: 10, rig.unlabeled: 2})
    patient = PROPERTIES | {"default.api.timeout.ms": "200000"}
    with rig.running(patient, exactly_once=True, until_caught_up=True) as (worker, until):
        until(lambda: "holds up the group's offsets" in caplog.text)
        rig.broker.write(rig.labeled, [b"bad"])
        until(rig.dead_letters)
        rig.label(examples(10, 10))
        until(lambda: worker.counts.labels == 20)
        assert worker.counts.predictions == 0
        dying.commit_transaction(PATIENCE)
        until(lambda: ids(rig))
    assert ids(rig) == once(5) - once(2)


def test_predictions_routes_letters_and_offsets_commit_together(rig, monkeypatch):
    rig.label(examples(50))
    for topic in (rig.labeled, rig.unlabeled):
        rig.broker.write(topic, [b"bad"])
    rig.ask(examples(20))
    route = unique("route")
    options = ["--exactly-once", "--route", f"spam={route}", "--default-route", route]

    def crash(self, others):
        if self._pending:
            self._transactor.flush()
            raise SystemExit(9)
        return False

    with monkeypatch.context() as patch:
        patch.setattr(ExactlyOnce, "commit", crash)
        with pytest.raises(SystemExit):
            rig.catch_up(*options)
    wait_until(lambda: rig.broker.end(rig.output) > 20)  # Written, and aborted.
    assert rig.predictions() == rig.dead_letters() == rig.broker.read(route) == []

    assert rig.catch_up(*options) == 0
    wait_until(lambda: len(rig.dead_letters()) >= 2 and rig.broker.read(route) and ids(rig))
    assert ids(rig) == once(20)
    assert (len(rig.broker.read(route)), len(rig.dead_letters())) == (20, 2)


@pytest.mark.parametrize("did_commit", [False, True])
def test_a_commit_whose_answer_is_lost_is_neither_repeated_nor_dropped(
    rig, monkeypatch, did_commit
):
    commit, faults = Transactions.commit, [BrokerError("no answer")]

    def commit_in_doubt(self, offsets, ticket):
        has_fault = faults and offsets.get(rig.unlabeled, {}).get(0)
        if did_commit or not has_fault:
            commit(self, offsets, ticket)
        if has_fault:
            raise faults.pop()

    monkeypatch.setattr(Transactions, "commit", commit_in_doubt)
    rig.ask(examples(20))
    with rig.running(exactly_once=True) as (_, until):
        until(lambda: not faults)
        rig.ask(examples(5, 20))
        until(lambda: "m24" in ids(rig))
    assert ids(rig) == once(25)


@pytest.mark.parametrize("committed_between", [False, True])
def test_messages_that_the_client_gives_twice_are_answered_once(
    rig, monkeypatch, committed_between
):
    poll, given, repeats = Membership.poll, [], []

    def poll_twice(self, timeout):
        is_due = given and (not committed_between or self.committed(range(1)).get(0))
        if is_due and not repeats:
            repeats.append(given[0])
            return given[0]
        batch = poll(self, timeout)
        given.extend(filter(None, [batch]))
        return batch

    monkeypatch.setattr(Membership, "poll", poll_twice)
    with rig.running(exactly_once=True) as (worker, until):
        until(worker.caught_up.is_set)
        rig.ask(examples(20))
        until(lambda: repeats)
        rig.ask(examples(5, 20))
        until(lambda: "m24" in ids(rig))
    assert ids(rig) == once(25)


@pytest.mark.parametrize("client", ["kafka-python"])
def test_a_timeout_that_the_client_calls_fatal_is_an_outage(rig, monkeypatch):
    def time_out(self):
        raise KafkaError(f"Could not execute transactional request: {RequestTimedOutError()}")

    monkeypatch.setattr(KafkaProducer, "init_transactions", time_out)
    cluster = connect(rig.broker.bootstrap, rig.client, PROPERTIES)
    with closing(cluster), pytest.raises(UnreachableError):
        cluster.transactor(unique("late"))


def test_a_rebalance_in_mid_transaction_repeats_nothing(rig, monkeypatch):
    rig.broker.grow(rig.unlabeled, 2)
    for partition in range(2):
        rig.ask(examples(10, 10 * partition), partition=partition)
    monkeypatch.setattr(loop, "COMMIT_SECONDS", PATIENCE)
    with rig.running(exactly_once=True) as (first, until):
        until(lambda: first.counts.predictions == 20)
        with rig.running(exactly_once=True, state=rig.folder / "other") as (second, _):
            # More if kafka-python starts its join over, which is a second rebalance.
            until(lambda: first.counts.predictions >= 30 and second.counts.predictions >= 10)
    monkeypatch.undo()
    assert rig.catch_up("--exactly-once") == 0
    wait_until(lambda: len(ids(rig)) == 20)
    assert ids(rig) == once(20)


def test_a_zombie_cannot_commit(rig):
    rig.ask(examples(1))
    output, group = rig.broker.create(rig.output), unique("group")
    with (
        closing(connect(rig.broker.bootstrap, rig.client, PROPERTIES)) as cluster,
        closing(cluster.member(rig.unlabeled, group, "same")) as zombie,
        closing(cluster.member(rig.unlabeled, group, "same")) as successor,
        closing(cluster.transactor(unique("zombie"))) as transactor,
    ):
        zombie.join()
        wait_until(lambda: zombie.poll(0.1))
        transactor.send(output, [None], [b"{}"])
        ticket = zombie.ticket()
        successor.join()
        wait_until(lambda: successor.poll(0.1))
        with pytest.raises(GroupMovedError):
            transactor.commit({rig.unlabeled: {0: 1}}, ticket)
    assert rig.predictions() == []


def test_a_worker_fenced_between_its_poll_and_its_commit_shows_no_output(rig):
    rig.ask(examples(1))
    output, group = rig.broker.create(rig.output), unique("group")
    with (
        closing(connect(rig.broker.bootstrap, rig.client, PROPERTIES)) as cluster,
        closing(Membership(cluster, rig.unlabeled, group, rig.folder)) as zombie,
        closing(ExactlyOnce(cluster, zombie, rig.unlabeled)) as delivery,
        closing(cluster.member(rig.unlabeled, group, zombie.name)) as successor,
    ):
        zombie.join()
        wait_until(lambda: delivery.poll(0.1))
        delivery.send(output, [None], [b"{}"])
        successor.join()
        wait_until(lambda: successor.poll(0.1))
        if rig.client == "confluent":  # Its next heartbeat ends the assignment, unannounced.
            wait_until(lambda: not zombie.positions())
        assert not delivery.commit({})
    assert rig.predictions() == []


def test_a_member_that_cannot_be_renamed_in_an_outage_goes_on(rig, monkeypatch):
    def unreachable(name):
        raise UnreachableError("somewhere", "the broker is down")

    rig.ask(examples(5))
    with (
        closing(connect(rig.broker.bootstrap, rig.client, PROPERTIES)) as cluster,
        closing(Membership(cluster, rig.unlabeled, unique("group"), rig.folder)) as member,
    ):
        member.join()
        monkeypatch.setattr(member, "_open", unreachable)
        member.rejoin(GroupMovedError())
        assert wait_until(lambda: member.poll(0.1))


def test_a_transactor_whose_name_was_taken_fails_as_the_worker_expects(rig):
    output, name = rig.broker.create(rig.output), unique("copied")

    def write(transactor):
        for _ in range(20):
            transactor.send(output, [None], [b"{}"])
            rig.broker.end(output)  # So that the refusal arrives between two sends.
        transactor.flush()

    with (
        closing(connect(rig.broker.bootstrap, rig.client, PROPERTIES)) as cluster,
        closing(cluster.transactor(name)) as fenced,
        closing(cluster.transactor(name)),
        pytest.raises(BrokerError),
    ):
        write(fenced)


def test_a_copied_folder_ends_under_another_name_and_repeats_nothing(rig):
    rig.broker.grow(rig.unlabeled, 2)
    group, copy = unique("group"), rig.folder / "copy"
    with rig.running(group=group, exactly_once=True) as (_, until):
        rig.ask(examples(5), partition=0)
        until(lambda: len(ids(rig)) == 5)
        shutil.copytree(rig.state, copy)
        with rig.running(group=group, exactly_once=True, state=copy):
            rig.ask(examples(5, 5), partition=0)
            until(lambda: len(rig.broker.members(group)) == 2)
            for partition in range(2):
                rig.ask(examples(5, 10 + 5 * partition), partition=partition)
            until(lambda: len(ids(rig)) == 20)
    assert ids(rig) == once(20)
    assert (rig.state / "member-name").read_text() != (copy / "member-name").read_text()


def test_a_restart_after_kill_9_waits_for_neither_session_nor_transaction(rig):
    options = ["--exactly-once", "-X", "transaction.timeout.ms=200000"]
    rig.ask(examples(30_000))
    process = rig.spawn(*options)
    wait_until(lambda: rig.broker.written(rig.output))
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert rig.catch_up(*options) == 0
    wait_until(lambda: len(ids(rig)) == 30_000)
    assert ids(rig) == once(30_000)


def test_offsets_that_a_dead_worker_left_undecided_delay_a_start_and_do_not_end_it(rig):
    rig.ask(examples(3))
    group = unique("group")
    dead = rig.broker.open_transaction(rig.broker.create(rig.output), [])
    with closing(Consumer({**rig.broker.config, "group.id": group})) as consumer:
        offsets = [TopicPartition(rig.unlabeled, 0, 3)]
        dead.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata(), PATIENCE)
    impatient = PROPERTIES | {"default.api.timeout.ms": "3000"}
    with rig.running(impatient, group=group, exactly_once=True) as (worker, until):
        outlasted = Timer(3.5)
        until(lambda: outlasted.due)
        assert worker.counts.predictions == 0
        dead.abort_transaction(PATIENCE)
        until(lambda: ids(rig) == once(3))


def test_a_call_that_never_returns_is_left_behind(rig, monkeypatch):
    kind = ConfluentProducer if rig.client == "confluent" else KafkaPythonProducer
    flush, release, hangs = kind.flush, threading.Event(), [True]
    monkeypatch.setattr(
        kind, "flush", lambda self: release.wait() if hangs and hangs.pop() else flush(self)
    )
    rig.ask(examples(3))
    try:
        assert rig.catch_up("--exactly-once", "-X", "default.api.timeout.ms=3000") == 0
    finally:
        release.set()
    assert (hangs, wait_until(lambda: ids(rig))) == ([], once(3))


def test_a_failure_that_does_not_pass_stops_the_worker(rig, monkeypatch, capfd):
    monkeypatch.setattr(exactly_once, "MAX_FAILURES", 2)
    rig.broker.create(rig.output, config={"max.message.bytes": "200"})
    rig.ask([{"id": "x" * 500, "text": "a"}])
    assert rig.catch_up("--exactly-once") == 1
    assert "2 transactions in a row failed" in capfd.readouterr().err
    assert rig.broker.committed(f"streamnb.{rig.output}").get((rig.unlabeled, 0), 0) == 0


def test_a_deleted_output_topic_is_named_and_nothing_unanswered_is_skipped(rig):
    hasty = {"default.api.timeout.ms": "3000", "transaction.timeout.ms": "3000"}

    def answer_then_delete():
        with rig.running(PROPERTIES | hasty, exactly_once=True) as (_, until):
            rig.ask(examples(3))
            until(lambda: ids(rig) == once(3))
            rig.broker.delete(rig.output)
            rig.ask(examples(2, 3))
            until(lambda: False)

    with pytest.raises(TopicDeletedError, match=rig.output):
        answer_then_delete()
    assert rig.catch_up("--exactly-once") == 0
    assert wait_until(lambda: ids(rig)) == {"m3": 1, "m4": 1}
