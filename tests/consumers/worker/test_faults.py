"""Wrong set-ups, slow or full disks and rewritten logs, mostly on the in-memory cluster."""

import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from streamnb.consumers.cli import main
from streamnb.consumers.kafka.memory import MemoryCluster, _Consumer
from streamnb.consumers.records import Fields
from streamnb.consumers.worker.first_records import NoValidRecordsError
from streamnb.consumers.worker.learning.lineage import LabelsLostError
from streamnb.consumers.worker.loop import Worker
from streamnb.consumers.worker.settings import WorkerSettings
from streamnb.consumers.worker.timer import Timer
from streamnb.storage import container
from streamnb.storage.folder import read_checkpoint

from ..support import PATIENCE, unique, wait_until
from .rig import encoded, examples

BODY = Fields(text=("body",))


class Bench:
    def __init__(self, state):
        self.cluster, self.state = MemoryCluster(), state
        for name in ("labels", "messages"):
            self.cluster.create_topic(name, 1, {})

    def write(self, topic, records):
        self.cluster.producer().send(topic, [None] * len(records), encoded(records))

    def worker(self, **settings):
        topics = {"labeled": "labels", "unlabeled": "messages", "output": "verdicts"}
        return Worker(self.cluster, WorkerSettings(**topics | {"state": self.state} | settings))

    def catch_up(self, **settings):
        worker = self.worker(until_caught_up=True, **settings)
        worker.run()
        return worker.counts

    def committed(self):
        return (
            self.cluster.member("messages", "streamnb.verdicts", "").committed(range(1)).get(0, 0)
        )

    @contextmanager
    def running(self, **settings):
        worker = self.worker(**settings)
        with ThreadPoolExecutor() as pool:
            self.outcome = pool.submit(worker.run)
            try:
                wait_until(worker.caught_up.is_set)
                yield worker
            finally:
                worker.stop()


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path / "state")


def misnamed(count, start=0):
    return [{"body": each["text"], "label": each["label"]} for each in examples(count, start)]


@pytest.mark.parametrize("exactly_once", [False, True])
def test_a_wrong_field_name_stops_the_worker_uncommitted(bench, exactly_once):
    bench.write("messages", misnamed(60))
    with bench.running(exactly_once=exactly_once):
        wait_until(lambda: bench.committed() == 60)
        bench.write("messages", misnamed(40))
        with pytest.raises(NoValidRecordsError, match="fields body, label, so check --text-field"):
            bench.outcome.result(PATIENCE)
    assert bench.committed() == 0
    assert bench.catch_up(unlabeled_fields=BODY).predictions == 100


def test_wrong_label_fields_leave_no_trace_once_mended(bench, tmp_path):
    bench.write("labels", misnamed(150))
    with pytest.raises(NoValidRecordsError, match="--text-field and --label-field"):
        bench.catch_up(checkpoint_every=1e-9)
    assert bench.catch_up(labeled_fields=BODY).labels == 150
    bench.catch_up(labeled_fields=BODY, state=tmp_path / "fresh")
    assert read_checkpoint(bench.state).digest == read_checkpoint(tmp_path / "fresh").digest


def test_labels_that_really_start_badly_can_be_passed(bench):
    bench.write("labels", misnamed(100) + examples(5))
    with pytest.raises(NoValidRecordsError, match="--labeled-from"):
        bench.catch_up()
    assert bench.catch_up(labeled_from={0: 100}).labels == 5


@pytest.mark.parametrize("topic", ["labels", "messages"])
def test_later_bursts_never_stop_it_even_straight_after_a_restart(bench, topic):
    bench.write(topic, misnamed(99) + examples(1) + misnamed(300))
    assert bench.catch_up().dead_letters == 399
    bench.write(topic, misnamed(300))
    assert bench.catch_up().dead_letters == 300


@contextmanager
def stalled_disk(monkeypatch):
    """Checkpoints stop halfway, with the model's learning lock held."""
    write, stalled, release = container.write, threading.Event(), threading.Event()

    def slowly(*arguments):
        stalled.set()
        release.wait(PATIENCE)
        return write(*arguments)

    monkeypatch.setattr(container, "write", slowly)
    try:
        yield stalled
    finally:
        release.set()


def test_predictions_go_on_during_a_checkpoint_and_labels_wait(bench, monkeypatch):
    with bench.running(checkpoint_every=0.01) as worker:
        with stalled_disk(monkeypatch) as stalled:
            bench.write("labels", examples(20))
            wait_until(stalled.is_set)
            bench.write("labels", examples(5, 20))
            bench.write("messages", examples(7))
            wait_until(lambda: bench.committed() == 7)
            assert worker.counts.labels == 20
        wait_until(lambda: worker.counts.labels == 25)
    bench.outcome.result()
    assert sum(read_checkpoint(bench.state).model.class_weights.values()) == 25


def test_a_full_disk_is_reported_and_the_worker_goes_on(bench, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with bench.running(checkpoint_every=0.01) as worker:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            bench.write("labels", examples(20))
            wait_until(lambda: "No space left on device; going on" in caplog.text)
            bench.write("labels", examples(5, 20))
            bench.write("messages", examples(7))
            wait_until(lambda: (worker.counts.labels, bench.committed()) == (25, 7))
            assert read_checkpoint(bench.state).stream["position"] == "0:0"
        wait_until(lambda: read_checkpoint(bench.state).stream["position"] == "0:25")
    bench.outcome.result()


def test_a_log_cut_and_grown_back_while_stopped_is_noticed(bench):
    bench.write("labels", examples(10))
    bench.catch_up()
    lineage = read_checkpoint(bench.state).stream["lineage"]
    del bench.cluster.logs["labels"][0][6:]
    bench.write("labels", examples(9, 100))
    with pytest.raises(LabelsLostError, match="cut short and has grown back past 0:10"):
        bench.catch_up()
    assert bench.catch_up(labeled_from="earliest").labels == 5
    assert read_checkpoint(bench.state).stream["lineage"] != lineage


def test_a_checkpoint_that_outlasts_the_poll_interval_costs_no_membership(rig, monkeypatch):
    group, interval = (
        unique("group"),
        {"max.poll.interval.ms": "6000", "session.timeout.ms": "6000"},
    )
    if rig.client == "kafka-python":  # Its poll interval may be shorter than its session.
        interval["max.poll.interval.ms"] = "2000"
    with rig.running(interval, group=group, checkpoint_every=0.01) as (worker, until):
        until(lambda: rig.broker.committed(group))
        (before,) = rig.broker.members(group)
        with stalled_disk(monkeypatch) as stalled:
            rig.label(examples(20))
            until(stalled.is_set)
            outlasted = Timer(int(interval["max.poll.interval.ms"]) / 1000 + 1)
            until(lambda: outlasted.due)
            rig.ask(examples(1))
            until(lambda: worker.counts.predictions)
        assert [each.member_id for each in rig.broker.members(group)] == [before.member_id]


def test_check_lists_every_problem_and_starts_nothing(rig, capfd):
    rig.broker.delete(rig.unlabeled)
    rig.labeled = rig.broker.create(unique("labeled"), config={"cleanup.policy": "compact,delete"})
    rig.label(examples(3), key="k")
    rig.broker.expire(rig.labeled, 2)
    assert rig.catch_up("--check") == 1
    retention, lost, missing = capfd.readouterr().out.splitlines()
    assert "cleanup.policy=compact,delete and retention.ms=604800000" in retention
    assert "lost its labels before 0:2" in lost
    assert f"no topic {rig.unlabeled}" in missing

    rig.labeled = rig.broker.create(unique("labeled"), config={"retention.ms": "-1"})
    assert rig.catch_up("--check", "--create-topics", "--exactly-once") == 0
    assert rig.broker.partitions(rig.unlabeled) == rig.broker.partitions(rig.output) == 0
    assert not rig.state.exists()


def test_a_worker_joins_its_group_only_once_it_has_caught_up(bench, monkeypatch):
    """So no catch-up, however long, can outlast the poll interval."""
    bench.write("labels", examples(1) * 20_000)
    worker, learned = bench.worker(until_caught_up=True), []
    join = _Consumer.join
    monkeypatch.setattr(
        _Consumer, "join", lambda self: (learned.append(worker.counts.labels), join(self))
    )
    worker.run()
    assert learned == [20_000]


def test_a_schema_registrys_json_is_read_and_its_avro_is_named(bench):
    values = [b"\0\0\0\0\1" + body for body in (b'{"text": "a"}', b"\2a")]
    bench.cluster.producer().send("messages", [None, None], values)
    assert bench.catch_up().predictions == 1
    assert b"Avro" in bench.cluster.logs["verdicts.dead-letters"][0][0].value


@pytest.mark.parametrize("command", ["run", "replay"])
def test_an_unknown_model_is_reported_without_a_broker(command, closed_port, tmp_path, capsys):
    topics = ["--labeled=a", "--unlabeled=b", "--output=c", f"--bootstrap={closed_port}"]
    assert main([command, *topics, f"--state={tmp_path}", "--model=nope"]) == 2
    assert "there is no model 'nope'" in capsys.readouterr().err
