"""The main job through the command line, on a real broker with each client."""

import gzip
import json
import shutil
import signal

import pytest

from streamnb.consumers.cli import main
from streamnb.storage.folder import checkpoint_paths, read_checkpoint

from ..support import PATIENCE, unique, wait_until
from .rig import examples


def verdict(prediction):
    return {name: value for name, value in prediction.items() if name not in ("model", "origin")}


def learned_from_file(rig, records):
    state = rig.folder / "from-file"
    assert main(["learn", rig.file("learn.jsonl", records), "--state", str(state)]) == 0
    return state


@pytest.mark.parametrize("name", ["synthetic", "sms", "mail", "zh-reviews"])
def test_topics_give_the_predictions_that_files_give(rig, name, request, capfd):
    if name == "synthetic":
        records = examples(3000)
    else:
        with gzip.open(request.getfixturevalue("data_dir") / f"{name}.jsonl.gz") as file:
            records = [json.loads(line) for line in file]
    cut = len(records) * 4 // 5
    past, future = rig.file("past.jsonl", records[:cut]), rig.file("future.jsonl", records[cut:])
    assert main(["send", past, "--topic", rig.labeled, *rig.kafka_options()]) == 0
    assert main(["send", future, "--topic", rig.unlabeled, *rig.kafka_options()]) == 0
    assert rig.catch_up() == 0

    state = learned_from_file(rig, records[:cut])
    assert main(["predict", future, "--state", str(state)]) == 0
    expected = [json.loads(line) for line in capfd.readouterr().out.splitlines()]
    found = rig.predictions()
    assert len(found) == len(records) - cut
    assert list(map(verdict, found)) == list(map(verdict, expected))
    assert {each["model"] for each in found} == {f"{rig.saved().stream['lineage']}@0:{cut}"}
    assert found[-1]["origin"] == f"{rig.unlabeled}:0:{len(found) - 1}"
    assert rig.broker.read(rig.output)[0].key() == records[cut]["id"].encode()


def test_after_kill_9_the_model_is_whole_and_no_message_is_missed(rig):
    """Each kill lands while both topics flow, with labels learned that no checkpoint holds."""
    fed = 0

    def feed():
        nonlocal fed
        records = examples(500, fed)
        rig.label(records)
        rig.ask(records)
        fed += len(records)

    def has_predicted_and_saved(past):
        feed()
        if not (rig.broker.partitions(rig.output) and checkpoint_paths(rig.state)):
            return False
        return len(rig.broker.read(rig.output)) > past and rig.labels_saved() > past

    for _ in range(2):
        process = rig.spawn("--checkpoint-every", 1)
        wait_until(lambda past=fed: has_predicted_and_saved(past))
        feed()
        process.kill()
        process.wait()
        feed()
    assert 0 < rig.labels_saved() < fed
    assert rig.catch_up() == 0

    unbroken = read_checkpoint(learned_from_file(rig, examples(fed)))
    assert rig.saved().model.digest() == unbroken.model.digest()
    assert {each["id"] for each in rig.predictions()} == {f"m{number}" for number in range(fed)}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_commits_checkpoints_and_leaves_the_group(rig, number):
    rig.label(examples(50))
    rig.ask(examples(20))
    process = rig.spawn("--group", group := unique("group"))
    wait_until(lambda: len(rig.predictions()) == 20)
    process.send_signal(number)
    assert process.wait(PATIENCE) == 0
    assert "50 labels, 20 predictions" in process.stderr.read()
    assert rig.saved().stream["position"] == "0:50"
    assert rig.broker.members(group) == []
    assert rig.catch_up("--group", group) == 0
    assert (len(rig.predictions()), rig.labels_saved()) == (20, 50)


def test_an_unreachable_broker_gives_one_line(rig, closed_port):
    process = rig.spawn("--bootstrap", closed_port, "-X", "default.api.timeout.ms=500")
    assert process.wait(PATIENCE) == 1
    (line,) = process.stderr.read().splitlines()
    assert f"cannot reach Kafka at {closed_port}" in line


def test_a_missing_topic_gives_one_line_unless_it_may_be_created(rig, capfd):
    rig.labeled = unique("missing")
    assert rig.catch_up() == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert rig.labeled in line
    assert "--create-topics" in line
    assert rig.broker.partitions(rig.labeled) == rig.broker.partitions(rig.output) == 0
    assert rig.catch_up("--create-topics") == 0
    assert rig.broker.setting(rig.labeled, "retention.ms") == "-1"


def test_from_applies_only_to_a_new_group(rig):
    rig.ask(examples(5))
    assert rig.catch_up("--from", "latest") == 0
    rig.ask(examples(2, 5))
    assert rig.catch_up("--from", "latest") == 0
    assert [(each["id"], each["status"]) for each in rig.predictions()] == [
        ("m5", "not_ready"),
        ("m6", "not_ready"),
    ]


def test_workers_share_the_messages_and_agree_on_the_model(rig):
    rig.broker.grow(rig.unlabeled, 2)
    rig.label(examples(50))
    group = unique("group")

    def shares():
        return [len(each.assignment.topic_partitions) for each in rig.broker.members(group)]

    with rig.running(group=group) as (first, until):
        with rig.running(group=group, state=rig.folder / "other") as (second, _):
            until(lambda: shares() == [1, 1])
            for partition in range(2):
                rig.ask(examples(10, 10 * partition), partition=partition)
            until(lambda: first.counts.predictions == second.counts.predictions == 10)
        for partition in range(2):
            rig.ask(examples(10, 20 + 10 * partition), partition=partition)
        until(lambda: len({each["id"] for each in rig.predictions()}) == 40)
    assert len({each["model"] for each in rig.predictions()}) == 1


def test_a_worker_whose_name_is_taken_goes_on_under_a_new_one(rig):
    group, copy = unique("group"), rig.folder / "copy"
    with rig.running(group=group) as (first, until):
        rig.ask(examples(1))
        until(lambda: first.counts.predictions)
        shutil.copytree(rig.state, copy)
        (original,) = rig.broker.members(group)
        with rig.running(group=group, state=copy):
            until(lambda: rig.broker.members(group)[0].member_id != original.member_id)
            rig.ask(examples(1, 1))
            until(lambda: len(rig.broker.members(group)) == 2)
        rig.ask(examples(1, 2))
        until(lambda: {each["id"] for each in rig.predictions()} == {"m0", "m1", "m2"})
    assert (rig.state / "member-name").read_text() != (copy / "member-name").read_text()


def test_send_reports_what_it_could_not_send(rig, capfd):
    records = [{"id": 1.0, "text": "a", "label": 1}, {"text": "x" * 2**21}, {}, {"text": "b"}]
    options = ["--topic", topic := unique("new"), *rig.kafka_options()]
    assert main(["send", path := rig.file("mixed.jsonl", records), *options]) == 1
    assert "--create-topics" in capfd.readouterr().err
    assert main(["send", path, *options, "--create-topics"]) == 1
    assert "mixed.jsonl:2: over 1,048,320 bytes" in capfd.readouterr().err
    assert [(each.key(), each.value(), each.headers()) for each in rig.broker.read(topic)] == [
        (b"1", b'{"id":1.0,"text":"a","label":"1"}', [("streamnb-format", b"1")]),
        (None, b'{"text":"b"}', [("streamnb-format", b"1")]),
    ]

    small = rig.broker.create(unique("small"), config={"max.message.bytes": "100"})
    path = rig.file("long.jsonl", [{"text": "x" * 200}])
    assert main(["send", path, "--topic", small, *rig.kafka_options()]) == 1
    assert "1 record(s) could not be delivered" in capfd.readouterr().err
