"""The order of a worker's steps, with failures put into the in-memory cluster."""

import pytest

from streamnb.consumers.kafka.errors import DeliveryError
from streamnb.consumers.kafka.interface import BATCH_RECORDS
from streamnb.consumers.kafka.memory import MemoryCluster
from streamnb.consumers.worker.learning.lineage import LabelsLostError
from streamnb.consumers.worker.loop import Worker
from streamnb.consumers.worker.settings import WorkerSettings
from streamnb.errors import ModelFileError, SettingsError
from streamnb.storage.folder import StateFolder, read_checkpoint

from .rig import encoded, examples

TOPICS = {"labeled": "labels", "unlabeled": "messages", "output": "verdicts"}


@pytest.fixture
def cluster():
    cluster = MemoryCluster()
    for name in ("labels", "messages"):
        cluster.create_topic(name, 1, {})
    return cluster


@pytest.fixture
def worker(cluster, tmp_path):
    def make(**settings):
        chosen = WorkerSettings(**TOPICS, state=tmp_path, until_caught_up=True, **settings)
        return Worker(cluster, chosen)

    return make


def write(cluster, topic, values):
    MemoryCluster.producer(cluster).send(topic, [None] * len(values), values)


def lose_deliveries(cluster, monkeypatch):
    producer = cluster.producer()
    send = producer.send

    def send_too_much(topic, keys, values, headers=()):
        send(topic, keys, [bytes(2_000_000)] * len(values))

    monkeypatch.setattr(producer, "send", send_too_much)
    monkeypatch.setattr(cluster, "producer", lambda: producer)


def test_no_offset_is_committed_past_an_unacknowledged_prediction(cluster, worker, monkeypatch):
    write(cluster, "messages", encoded(examples(3)))
    with monkeypatch.context() as patch:
        lose_deliveries(cluster, patch)
        with pytest.raises(DeliveryError):
            worker().run()
    worker().run()
    assert len(cluster.logs["verdicts"][0]) == 3


def test_no_checkpoint_passes_an_unacknowledged_dead_letter(cluster, worker, monkeypatch, tmp_path):
    write(cluster, "labels", [b"bad", *encoded(examples(3))])
    with monkeypatch.context() as patch:
        lose_deliveries(cluster, patch)
        with pytest.raises(DeliveryError):
            worker(checkpoint_every=1e-9).run()
    assert read_checkpoint(tmp_path).stream["position"] == "0:0"
    worker().run()
    assert len(cluster.logs["verdicts.dead-letters"][0]) == 1


def test_neither_topic_starves_the_other(cluster, worker, monkeypatch):
    backlog = encoded(examples(1)) * (3 * BATCH_RECORDS)
    write(cluster, "messages", backlog)
    running = worker()
    monkeypatch.setattr(running.caught_up, "set", lambda: write(cluster, "labels", backlog))
    running.run()
    versions = {
        record.value.split(b"@")[1].split(b'"')[0] for record in cluster.logs["verdicts"][0]
    }
    assert versions == {b"0:%d" % (turn * BATCH_RECORDS) for turn in (1, 2, 3)}


def test_a_truncated_topic_is_noticed_and_never_counted_twice(cluster, worker, tmp_path):
    write(cluster, "labels", encoded(examples(10)))
    worker().run()
    del cluster.logs["labels"][0][6:]
    with pytest.raises(LabelsLostError, match="from 0:10, but it holds only 0:0 to 0:6"):
        worker().run()
    worker(labeled_from="earliest").run()
    saved = read_checkpoint(tmp_path)
    assert (saved.stream["position"], sum(saved.model.class_weights.values())) == ("0:6", 10)


def test_a_second_worker_on_one_folder_refuses_to_start(worker, tmp_path):
    with StateFolder(tmp_path), pytest.raises(ModelFileError, match="another process"):
        worker().run()


@pytest.mark.parametrize("clash", [{"output": "labels"}, {"dead_letters": "messages"}])
def test_a_topic_cannot_be_input_and_output(clash, tmp_path):
    with pytest.raises(SettingsError, match="each need their own"):
        WorkerSettings(**TOPICS | clash, state=tmp_path)
