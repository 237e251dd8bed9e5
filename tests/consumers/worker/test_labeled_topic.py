"""Each label counts once, whatever happens to the topic, or the worker stops."""

import pytest

import streamnb
from streamnb.consumers.worker import watch
from streamnb.consumers.worker.learning.lineage import LabelsLostError
from streamnb.storage.folder import checkpoint_paths, read_checkpoint

from ..support import wait_until
from .rig import encoded, examples


@pytest.fixture
def trained(rig, monkeypatch):
    monkeypatch.setattr(watch, "WATCH_SECONDS", 0.1)
    rig.label(examples(50))
    assert rig.catch_up() == 0
    return rig


def test_labels_lost_to_retention_stop_the_worker_until_accepted(trained, capfd):
    rig, before = trained, trained.saved()
    rig.label(examples(50, 50))
    rig.broker.expire(rig.labeled, 75)
    assert rig.catch_up() == 1
    assert "from 0:50, but it holds only 0:75 to 0:100" in capfd.readouterr().err
    assert rig.catch_up("--state", rig.folder / "new") == 1
    assert "lost its oldest labels" in capfd.readouterr().err
    assert rig.saved().digest == before.digest

    for _ in range(2):
        assert rig.catch_up("--labeled-from", "earliest") == 0
        assert rig.labels_saved() == 75
    assert rig.saved().stream["lineage"] != before.stream["lineage"]


@pytest.mark.parametrize("count", [10, 90])
def test_a_topic_made_again_is_noticed(trained, count, capfd):
    rig = trained
    rig.broker.delete(rig.labeled)
    rig.broker.create(rig.labeled)
    rig.label(examples(count, 50))
    assert rig.catch_up() == 1
    assert "deleted and made again" in capfd.readouterr().err
    assert rig.catch_up("--labeled-from", "earliest") == 0
    assert rig.labels_saved() == 50 + count


def test_a_topic_deleted_under_a_worker_stops_it_with_its_model_saved(trained):
    rig = trained

    def learn_then_delete():
        with rig.running() as (worker, until):
            rig.label(examples(5, 50))
            until(lambda: worker.counts.labels == 5)
            rig.broker.delete(rig.labeled)
            until(lambda: False)

    with pytest.raises(LabelsLostError):
        learn_then_delete()
    assert rig.labels_saved() == 55
    assert not rig.broker.partitions(rig.labeled)  # The broker's own would let labels expire.


def test_added_partitions_are_read_from_their_start(trained):
    rig, lineage = trained, trained.saved().stream["lineage"]
    rig.broker.grow(rig.labeled, 2)
    rig.label(examples(5, 50), partition=1)
    with rig.running() as (worker, until):
        assert worker.counts.labels == 5
        rig.broker.grow(rig.labeled, 3)
        rig.label(examples(7, 55), partition=2)
        until(lambda: worker.counts.labels == 12)
    assert rig.saved().name == f"{lineage}@0:50,1:5,2:7"
    assert rig.labels_saved() == 62


def test_markers_and_empty_partitions_do_not_hang_and_aborted_records_do_not_count(rig):
    for topic in (rig.labeled, rig.unlabeled):
        rig.broker.write_transaction(topic, encoded(examples(20)), commit=True)
        rig.broker.write_transaction(topic, encoded(examples(5, 20)), commit=False)
        wait_until(lambda topic=topic: rig.broker.end(topic) == 27)
        rig.broker.grow(topic, 2)
    assert rig.catch_up() == 0
    assert rig.saved().stream["position"] == "0:27,1:0"
    assert rig.labels_saved() == len(rig.predictions()) == 20


def test_a_damaged_checkpoint_is_made_good_from_the_topic(trained, capfd):
    rig, before = trained, trained.saved()
    newest = checkpoint_paths(rig.state)[0]
    newest.write_bytes(newest.read_bytes()[:-9])
    assert rig.catch_up() == 0
    assert "falling back" in capfd.readouterr().err
    assert rig.saved().digest == before.digest


def test_another_workers_checkpoint_is_a_base_that_goes_on_from_its_offsets(trained):
    rig, other = trained, trained.folder / "other"
    rig.label(examples(10, 50))
    assert rig.catch_up("--state", other, "--base", rig.state) == 0
    assert rig.catch_up() == 0
    assert read_checkpoint(other).digest == rig.saved().digest


def test_a_model_from_python_is_a_base_that_is_read_once_and_kept(rig):
    model = streamnb.Classifier()
    model.learn_one("hello", "greeting")
    model.save(base := rig.folder / "model.snb")
    rig.label(examples(10))
    for _ in range(2):
        assert rig.catch_up("--base", base) == 0
        assert rig.labels_saved() == 11
        base.unlink(missing_ok=True)
    assert streamnb.load(rig.state / "base.snb").digest() == model.digest()
