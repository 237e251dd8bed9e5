"""The resolver, a step at a time, on the in-memory broker."""

import json
import random
import time
import uuid
from contextlib import closing

import pytest

from streamnb.consumers.feedback import resolver as resolving
from streamnb.consumers.feedback.index import MessageIndex
from streamnb.consumers.feedback.settings import FeedbackSettings
from streamnb.consumers.kafka import memory
from streamnb.consumers.kafka.errors import DeliveryError
from streamnb.consumers.records import Fields, Record
from streamnb.consumers.worker.counts import Counts
from streamnb.consumers.worker.settings import WorkerSettings

from ..worker.rig import encoded


class Bench:
    def __init__(self, folder, **settings):
        self.cluster, self.index_file = memory.MemoryCluster(), folder / "feedback" / "index.sqlite"
        for name in ("labels", "in", "out.dead-letters", "feedback"):
            self.cluster.create_topic(name, 2 if name == "in" else 1, {})
        worker = WorkerSettings(labeled="labels", unlabeled="in", output="out", state=folder)
        settings = FeedbackSettings("feedback", **settings)
        self.resolver = resolving.Resolver(self.cluster, worker, settings, Counts(), lambda: None)

    def write(self, topic, records, key=b""):
        self.cluster.producer().send(topic, [key] * len(records), encoded(records))

    def read(self, topic):
        return [json.loads(each.value) for each in self.cluster.logs[topic][0]]

    def tell(self, *records):
        """The text that each piece of feedback found, and then the reasons of those that failed."""
        before = len(self.read("labels")), len(self.read("out.dead-letters"))
        self.write("feedback", [{"label": "spam"} | each for each in records])
        self.resolver.step()
        found = [each.get("text") for each in self.read("labels")[before[0] :]]
        return found + [each["reason"] for each in self.read("out.dead-letters")[before[1] :]]


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.setattr(resolving, "SWEEP_SECONDS", 0)
    made = []
    yield lambda **settings: made.append(Bench(tmp_path, **settings)) or made[-1]
    made[0].resolver.close()


def test_a_label_keeps_its_details_and_takes_the_message_whole(make):
    bench = make()
    bench.write("in", [{"id": 1, "text": "a", "features": {"n": 1.0, "z": None}}])
    bench.tell(
        {"id": "1", "label": 2, "weight": 3, "source": "auto", "text": "ignored"},
        {"id": 1, "retract": True},
    )
    message = {"id": "1", "text": "a", "features": {"n": 1.0, "z": None}}
    assert bench.read("labels") == [
        message | {"label": "2", "weight": 3, "source": "auto"},
        message | {"retract": True},
    ]


@pytest.mark.parametrize(
    ("feedback", "outcome"),
    [
        ({"id": "resent"}, "same"),
        ({"id": "resent", "origin": "https://example.com"}, "same"),
        ({"id": "resent", "text": {"note": "wrong"}, "features": ["beta"]}, "same"),
        ({"id": "edited"}, "messages that differ"),
        ({"id": "edited", "origin": "in:0:2"}, "before"),
        ({"id": "in:0:2"}, "before"),
        ({"id": "resent", "origin": "in:0:2"}, "another id"),
        ({"id": "nobody"}, "id is unknown"),
        ({"id": "resent\0' OR 1"}, "id is unknown"),
        ({"id": "large"}, "over -X max.request.size"),
        ({"origin": "labels:0:0"}, "origin is unknown"),
        ({"origin": "in:7:0"}, "origin is unknown"),
        ({"origin": f"in:0:{'9' * 19}"}, "origin is unknown"),
        ({"origin": "in:0:4"}, "origin is unknown"),
        ({}, "id is missing"),
        ({"id": "resent", "label": None}, "label is missing"),
    ],
)
def test_each_piece_ends_as_one_label_or_one_dead_letter(make, feedback, outcome):
    bench = make()
    texts = [("resent", "same")] * 2 + [("edited", "before"), ("edited", "after"), ("bad", 5)]
    texts.append(("large", "x" * (bench.cluster.max_record_bytes - 30)))
    bench.write("in", [{"id": id, "text": text} for id, text in texts])
    (found,) = bench.tell(feedback)
    assert outcome in found


def test_feedback_is_json_whatever_the_format_of_messages(make):
    bench = make(fields=Fields(text=["body"], value_format="mail"))
    bench.write("in", [{"id": "m", "text": "a"}])
    assert bench.tell({"id": "m"}) == ["a"]


def test_ids_expire_with_the_window_and_origins_do_not(make, monkeypatch):
    bench, start = make(window=100), time.time()
    for age, name in [(0, "early"), (90, "late")]:
        monkeypatch.setattr(time, "time", lambda age=age: start + age)
        bench.write("in", [{"id": name, "text": name}])
        assert bench.tell({"id": "early"}) == ["early"]
    monkeypatch.setattr(time, "time", lambda: start + 150)
    bench.resolver.step()
    *found, reason = bench.tell({"id": "early"}, {"id": "late"}, {"origin": "in:0:0"})
    assert found == ["late", "early"]
    assert "expired" in reason


def test_without_a_window_there_is_no_index(make):
    bench = make(window=0)
    bench.write("in", [{"id": f"m{number}", "text": f"t{number}"} for number in range(30_000)])
    wanted = [29_999, 3, 20_000, 4, 3]
    *found, reason = bench.tell(*({"origin": f"in:0:{n}"} for n in wanted), {"id": "m3"})
    assert found == [f"t{number}" for number in wanted]
    assert "unknown" in reason
    assert not bench.index_file.exists()


def test_a_full_index_drops_the_oldest_of_every_partition(make, caplog):
    bench = make(disk_bytes=10**6)
    for turn in range(40):
        for key in (b"a", b"d"):
            ids = [f"{key.decode()}{turn}.{number}" for number in range(250)]
            bench.write("in", [{"id": id, "text": "x" * 200} for id in ids], key)
        bench.resolver.step()
    assert all(bench.cluster.logs["in"])
    found = bench.tell(*({"id": id} for id in ("a39.0", "d39.0", "a0.0", "d0.0")))
    assert ["expired" in each for each in found] == [False, False, True, True]
    assert bench.index_file.stat().st_size < 1.3 * 10**6
    assert bench.index_file.stat().st_mode & 0o077 == 0
    assert "--feedback-disk" in caplog.text


def test_a_resolver_that_was_replaced_writes_nothing_and_loses_nothing(make, monkeypatch):
    bench = make()
    bench.write("in", [{"id": "m", "text": "a"}])
    with monkeypatch.context() as patch:
        patch.setattr(memory._Consumer, "commit", lambda *_: False)
        assert bench.tell({"id": "m"}) == []
    assert bench.tell() == ["a"]


def test_no_commit_passes_a_label_that_was_not_delivered(make, monkeypatch):
    bench, flushes = make(), iter([False, True])

    def flush(_):
        if next(flushes):
            raise DeliveryError(1, "labels", "the broker is gone")

    bench.write("in", [{"id": "m", "text": "a"}])
    with monkeypatch.context() as patch:
        patch.setattr(memory._Producer, "flush", flush)
        with pytest.raises(DeliveryError):
            bench.tell(*[{"id": "m"}] * 250)
    bench.resolver.leave()
    assert len(bench.tell()) == 150


@pytest.mark.parametrize("length", [10, 200, 2100, 10_000])
def test_the_disk_formula_holds(tmp_path, length):
    generator, count = random.Random(0), 2000
    ids = [str(uuid.UUID(int=generator.getrandbits(128))) for _ in range(count)]
    with closing(MessageIndex(tmp_path / "index")) as index:
        index.add([(n % 4, n) for n in range(count)], [Record(id, "x" * length) for id in ids])
        assert count * length < index.nbytes < count * (2 * length + 3 * len(ids[0]) + 60)
