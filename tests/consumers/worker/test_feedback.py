"""Feedback by id on a real broker."""

import json
import time
from contextlib import ExitStack

import pytest

import streamnb
from streamnb.consumers.cli import main
from streamnb.consumers.feedback.settings import FeedbackSettings
from streamnb.consumers.kafka.errors import TopicDeletedError
from streamnb.consumers.kafka.topics import FORMAT_HEADER
from streamnb.consumers.worker import watch

from ..support import unique
from .rig import encoded, examples

HAM = "w1 w2 w3 w4 w5 w6"
HOUR = 3_600_000


@pytest.fixture
def topic(rig):
    return rig.broker.create(unique("feedback"))


def labels_after(rig, count):
    return [json.loads(each.value()) for each in rig.broker.read(rig.labeled)[count:]]


def test_two_workers_learn_each_correction_once_across_a_handover_and_a_restart(rig, topic):
    rig.broker.grow(rig.unlabeled, 2)
    rig.label(examples(60))
    settings = {"feedback": FeedbackSettings(topic), "checkpoint_every": 0.05}
    other = rig.folder / "other"

    def tell(*records):
        rig.broker.write(topic, encoded(records))

    def learned(labels, ham, spam):
        for worker, state, _, until in running:
            until(lambda w=worker: w.counts.labels == 60 + labels)
            until(lambda s=state: streamnb.load(s).class_weights == {"ham": ham, "spam": spam})

    with ExitStack() as first, ExitStack() as second:
        running = []
        for state, stack in [(rig.state, first), (other, second)]:
            worker, until = stack.enter_context(rig.running(state=state, **settings))
            running.append((worker, state, stack, until))
        group = f"streamnb.{rig.output}"
        until(lambda: shares(rig, group) == [1, 1] and shares(rig, f"{group}.feedback") == [0, 1])
        for partition, id in enumerate("ab"):
            rig.ask([{"id": id, "text": f"{HAM} {id}"}], partition=partition)
        until(lambda: all(worker.counts.predictions for worker, *_ in running))
        before = {each["id"]: each["probabilities"]["spam"] for each in rig.predictions()}

        tell(*[{"id": id, "label": "spam"} for id in "aab"])
        learned(3, ham=40, spam=22)
        assert streamnb.load(other).predict_proba_one(f"{HAM} a")["spam"] > before["a"]
        tell({"id": "a", "label": "ham"}, {"id": "a", "label": "spam", "source": "auto"})
        learned(5, ham=41, spam=21)

        running.sort(key=lambda each: each[0].counts.feedback)
        assert [worker.counts.feedback for worker, *_ in running] == [0, 5]
        running.pop()[2].close()
        tell({"id": "a", "retract": True}, {"id": "a", "retract": True})
        rig.label([{"id": "never", "text": HAM, "retract": True}])
        learned(8, ham=40, spam=21)
    assert str(running[0][0].counts).endswith(
        "2 repeated, 1 changed, 1 retracted, 1 outranked, 1 unknown retractions, 2 feedback"
    )

    tell({"id": "b", "retract": True})
    assert rig.catch_up("--feedback", topic) == 0
    assert rig.saved().model.class_weights == {"ham": 40, "spam": 20}
    assert rig.catch_up("--feedback", topic, "--state", other) == 0
    assert streamnb.load(other).digest() == rig.saved().model.digest()
    assert (len(labels_after(rig, 60)), rig.dead_letters()) == (9, [])
    assert not list(rig.folder.glob("*/feedback/index*"))


def shares(rig, group):
    return sorted(len(each.assignment.topic_partitions) for each in rig.broker.members(group))


def test_the_window_follows_the_time_of_feedback_and_an_origin_needs_none(rig, topic):
    now = round(time.time() * 1000)
    rig.ask([{"id": "old", "text": "long ago"}], timestamp=now - 9 * HOUR)
    rig.ask([{"id": 7, "text": "recent"}, {"text": "nameless"}], timestamp=now - 5 * HOUR)
    rig.broker.write_transaction(rig.unlabeled, [b'{"text": "aborted"}'], commit=False)
    origins = [f"{rig.unlabeled}:0:{offset}" for offset in (0, 2, 3, 99)]
    waiting = [{"id": "old"}, {"id": "7"}, {"id": origins[1]}, *({"origin": o} for o in origins)]
    waiting = encoded(each | {"label": "spam"} for each in waiting)
    rig.broker.write(topic, waiting, timestamp=now - 4 * HOUR)

    assert rig.catch_up("--feedback", topic, "--feedback-window", "2h") == 0

    written = rig.broker.read(rig.labeled)
    assert [json.loads(each.value()) for each in written] == [
        {"id": id, "text": text, "label": "spam"}
        for id, text in [
            ("7", "recent"),
            (origins[1], "nameless"),
            ("old", "long ago"),
            (origins[1], "nameless"),
        ]
    ]
    assert (written[0].key(), written[0].headers()) == (b"7", [FORMAT_HEADER])
    assert rig.labels_saved() == 3
    assert [(each["origin"], each["reason"][:17]) for each in rig.dead_letters()] == [
        (f"{topic}:0:0", "the id is unknown"),
        (f"{topic}:0:5", "the origin is unk"),
        (f"{topic}:0:6", "the origin is unk"),
    ]


@pytest.mark.parametrize("client", ["confluent"])
def test_own_schemas_and_a_review_that_is_answered(rig, topic):
    config, review = rig.folder / "streamnb.toml", unique("review")
    config.write_text(
        f'text-field = "body"\nreview = "{review}"\n[unlabeled]\nid-field = "@key"\n'
        f'[feedback]\ntopic = "{topic}"\nid-field = "post.id"\nlabel-field = "action"\n'
        'label-map = { remove = "spam", ignore = "" }\n'
    )
    rig.ask([{"body": "first"}], key=b"p1")
    rig.ask([{"body": "second"}], key=b"p2")
    actions = [{"post": {"id": "p1"}, "action": action} for action in ("ignore", "remove")]
    assert rig.catch_up("--config", config) == 0
    question = rig.broker.read(review)[1]
    answer = encoded([json.loads(question.value()) | {"label": "ham"}])
    rig.broker.write(topic, encoded(actions))
    for either in (topic, rig.labeled):
        rig.broker.write(either, answer, headers=question.headers())
    assert rig.catch_up("--config", config) == 0
    assert labels_after(rig, 1) == [
        {"id": "p1", "text": "first", "label": "spam"},
        {"id": "p2", "text": "second", "label": "ham"},
    ]
    assert (rig.saved().model.class_weights, rig.dead_letters()) == ({"ham": 1, "spam": 1}, [])


@pytest.mark.parametrize("client", ["confluent"])
def test_a_file_of_ids_and_labels_is_sent_as_feedback(rig, topic, capfd):
    table, config = rig.folder / "reports.csv", rig.folder / "streamnb.toml"
    table.write_text("post,label,retract\n007,remove,\n,ham,\n007,,true\n")
    config.write_text(
        '[labeled]\ntext-field = "body"\n'
        '[feedback]\nid-field = "post"\nlabel-map = { remove = "spam" }\n'
    )
    options = ["--topic", topic, "--ids-only", "--config", str(config), *rig.kafka_options()]
    assert main(["send", str(table), *options]) != 0
    assert "reports.csv:3: id is missing" in capfd.readouterr().err
    assert [json.loads(each.value()) for each in rig.broker.read(topic)] == [
        {"id": "007", "label": "spam"},
        {"id": "007", "retract": True},
    ]


@pytest.mark.parametrize("client", ["confluent"])
def test_json_feedback_needs_an_id_or_an_origin(rig, topic, capfd):
    sent = [{"id": "m1", "label": "spam"}, {"origin": "posts:0:17", "retract": True}]
    lines = [sent[0] | {"text": "Win"}, {"text": "Lunch?", "label": "ham"}, sent[1]]
    file = rig.folder / "reports.jsonl"
    file.write_text("\n".join(map(json.dumps, lines)))
    assert main(["send", str(file), "--topic", topic, "--ids-only", *rig.kafka_options()]) == 1
    assert "reports.jsonl:2: id is missing" in capfd.readouterr().err
    assert {each.key(): json.loads(each.value()) for each in rig.broker.read(topic)} == {
        b"m1": sent[0],
        b"posts:0:17": sent[1],
    }


@pytest.mark.parametrize(("client", "partitions"), [("confluent", 1), ("confluent", 2)])
def test_inspect_says_whether_the_model_is_reproducible(rig, capsys, partitions):
    rig.labeled = rig.broker.create(unique("labeled"), partitions)
    assert rig.catch_up() == 0
    main(["inspect", "--state", str(rig.state), "--json"])
    assert json.loads(capsys.readouterr().out)["reproducible"] == (partitions == 1)


def test_a_deleted_feedback_topic_stops_the_worker(rig, topic, monkeypatch):
    monkeypatch.setattr(watch, "WATCH_SECONDS", 0.1)

    def resolve_then_delete():
        with rig.running(feedback=FeedbackSettings(topic)) as (worker, until):
            rig.broker.write(topic, encoded([{"id": "unknown", "label": "ham"}]))
            until(lambda: worker.counts.dead_letters)
            rig.broker.delete(topic)
            until(lambda: False)

    with pytest.raises(TopicDeletedError, match=topic):
        resolve_then_delete()
