"""A client that stops moving, without an error, costs a warning and a fresh start."""

from contextlib import closing

import pytest

from streamnb.consumers.feedback import service, stalls
from streamnb.consumers.feedback.settings import FeedbackSettings
from streamnb.consumers.kafka.interface import Batch
from streamnb.consumers.kafka.memory import MemoryCluster
from streamnb.consumers.worker.counts import Counts
from streamnb.consumers.worker.settings import WorkerSettings

from ..support import wait_until
from ..worker.rig import encoded

DEAF = {"poll": lambda _: Batch("")}


@pytest.mark.parametrize(
    ("kind", "fault", "id", "doing"),
    [
        ("member", DEAF | {"joining": True}, "m", "joining the group"),
        ("member", DEAF, "m", "reading feedback"),
        ("member", DEAF | {"positions": dict}, "m", "the group streamnb.out.feedback"),
        ("reader", DEAF, "m", "indexing messages"),
        ("reader", DEAF, "origin", "reading messages by origin"),
    ],
)
def test_a_stall_ends_in_a_retry(tmp_path, monkeypatch, caplog, kind, fault, id, doing):
    cluster, counts, faults = MemoryCluster(), Counts(), [fault]
    for name in ("labels", "in", "out.dead-letters", "feedback"):
        cluster.create_topic(name, 1, {})
    piece = {"origin": "in:0:0"} if id == "origin" else {"id": id}
    cluster.producer().send("in", [None], encoded([{"id": "m", "text": "a"}]))
    cluster.producer().send("feedback", [None], encoded([piece | {"label": "spam"}]))

    def faulty_once(*arguments, sound=getattr(cluster, kind), **options):  # noqa: B008
        consumer = sound(*arguments, **options)
        vars(consumer).update(faults.pop() if faults else {})
        return consumer

    monkeypatch.setattr(cluster, kind, faulty_once)
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0.1)
    monkeypatch.setattr(service, "_RETRY_SECONDS", 0)
    topics = {"labeled": "labels", "unlabeled": "in", "output": "out"}
    worker = WorkerSettings(**topics, state=tmp_path, until_caught_up=doing.startswith("the group"))
    with closing(
        service.FeedbackService(cluster, worker, FeedbackSettings("feedback"), counts)
    ) as running:
        wait_until(lambda: running.raise_failure() or counts.feedback)
    assert f"read again: {doing}" in caplog.text
    assert (counts.feedback, counts.dead_letters) == (1, 0)


def test_a_wait_that_moves_may_last(monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 0)
    wait = stalls.Wait("counting")
    for progress in (None, None, 1, 2, None, 2):
        wait.note(progress)
    with pytest.raises(stalls.StalledError, match="counting"):
        wait.note(2)
