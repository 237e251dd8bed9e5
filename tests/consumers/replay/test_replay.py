"""`streamnb replay`, against workers and against `learn` on the same records."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

import streamnb
from streamnb.consumers.cli import main
from streamnb.storage.folder import read_checkpoint

from ..support import unique, wait_until
from ..worker.rig import encoded, examples

one_client = pytest.mark.parametrize("client", ["confluent"])


def replay(rig, *options):
    """The exit status, and the new state folder."""
    state = rig.folder / unique("replayed")
    command = ["replay", *rig.kafka_options(), "--labeled", rig.labeled, "--state", state, *options]
    return main(list(map(str, command))), state


def replayed(rig, *options):
    status, state = replay(rig, *options)
    assert status == 0
    return read_checkpoint(state)


def learned(rig, records, *options):
    state = rig.folder / unique("learned")
    assert main(["learn", rig.file("learn.jsonl", records), "--state", str(state), *options]) == 0
    return streamnb.load(state).digest()


def values(rig, topic):
    return [json.loads(each.value()) for each in rig.broker.read(topic)]


def test_a_predictions_model_value_reproduces_it(rig):
    for turn in range(2):
        rig.label(examples(60, 60 * turn))
        rig.ask(examples(3, 500 + 3 * turn))
        assert rig.catch_up() == 0
    old, group = rig.predictions()[1], f"streamnb.{rig.output}"
    before, again = rig.broker.committed(group), unique("again")
    rescoring = ["--unlabeled", rig.unlabeled, "--output", again, "--from", "0:1", "--until", "0:2"]
    assert replayed(rig, "--to", old["model"], "--group", group, *rescoring).name == old["model"]
    assert values(rig, again) == [old]
    assert rig.broker.committed(group) == before
    assert replayed(rig).digest == rig.saved().digest


@one_client
def test_another_lineage_is_refused_and_other_settings_can_be_tried(rig, capfd):
    rig.label(examples(60))
    assert rig.catch_up("--model", "bernoulli") == 0
    assert replay(rig, "--to", rig.saved().name)[0] == 2
    assert "pass the worker's state folder as --base" in capfd.readouterr().err
    assert replayed(rig, "--to", rig.saved().name, "--base", rig.state).name == rig.saved().name
    other = replayed(rig, "--model", "multinomial").model
    assert other.digest() == learned(rig, examples(60), "--model", "multinomial")


@one_client
def test_a_fleet_rolls_back_a_bad_labeling_run(rig):
    poison = [each | {"label": "ham"} for each in examples(30, 1000)]
    rig.label(examples(60) + poison + examples(20, 60))
    assert rig.catch_up() == 0
    status, clean = replay(rig, "--base", rig.state, "--skip", "0:60..0:90")
    assert status == 0
    lineage = read_checkpoint(clean).stream["lineage"]
    assert lineage != rig.saved().stream["lineage"]
    pieces = ["--skip", "0:70..0:90", "--skip", "0:60..0:75"]
    assert replayed(rig, *pieces).digest == read_checkpoint(clean).digest

    rig.label(examples(10, 80))
    rig.ask(examples(1))
    for name in ("a", "b"):
        assert rig.catch_up("--state", rig.folder / name, "--base", clean) == 0
        assert streamnb.load(rig.folder / name).digest() == learned(rig, examples(90))
    (prediction,) = rig.predictions()
    assert prediction["model"] == f"{lineage}@0:120"
    found = replayed(rig, "--base", rig.folder / "a", "--to", f"{lineage}@0:100")
    assert found.model.digest() == learned(rig, examples(70))


@one_client
def test_a_worker_keeps_a_skip_that_lies_ahead_of_it(rig):
    rig.label(examples(50))
    status, state = replay(rig, "--to", "0:10", "--skip", "0:20..latest")
    assert status == rig.catch_up("--state", state) == 0
    assert streamnb.load(state).digest() == learned(rig, examples(20))


@one_client
def test_a_workers_folder_supplies_its_base_and_its_changes_of_options(rig):
    model = streamnb.Classifier()
    model.learn_one("hello", "greeting")
    model.save(base := rig.folder / "model.snb")
    names = {}
    for turn in range(5):  # More than the checkpoints kept.
        rig.label(examples(10, 10 * turn))
        assert rig.catch_up("--base", base, *["--label-map", "spam=junk"] * (turn > 0)) == 0
        names[rig.saved().name] = rig.saved().model.digest()
    base.unlink()
    for name, digest in names.items():
        assert replayed(rig, "--base", rig.state, "--to", name).model.digest() == digest


@one_client
def test_expired_labels_need_a_checkpoint(rig, capfd):
    rig.label(examples(50))
    assert rig.catch_up() == 0
    rig.label(examples(10, 50))
    rig.broker.expire(rig.labeled, 40)
    assert replay(rig)[0] == replay(rig, "--base", rig.state, "--to", "0:45")[0] == 1
    assert "no longer holds the labels" in capfd.readouterr().err
    assert replayed(rig, "--base", rig.state).model.digest() == learned(rig, examples(60))


def test_times_choose_labels_and_a_time_after_the_end_chooses_no_messages(rig):
    now = int(time.time() * 1000)
    for hours in (5, 3, 1):
        rig.label(examples(10, 10 * hours), timestamp=now - hours * 3_600_000)
    rig.ask(examples(5))
    rescoring = ["--unlabeled", rig.unlabeled, "--output", rig.output, "--from", "2999-01-01"]
    found = replayed(rig, "--to", "2h", "--skip", "6h..4h", *rescoring)
    assert found.model.digest() == learned(rig, examples(10, 30))
    assert rig.predictions() == []


def test_markers_and_empty_partitions_end_a_replay_and_aborted_labels_do_not_count(rig):
    rig.broker.write_transaction(rig.labeled, encoded(examples(20)), commit=True)
    rig.broker.write_transaction(rig.labeled, encoded(examples(5, 20)), commit=False)
    wait_until(lambda: rig.broker.end(rig.labeled) == 27)
    rig.broker.grow(rig.labeled, 2)
    for options in ([], ["--to", "0:23"]):
        assert replayed(rig, *options).model.digest() == learned(rig, examples(20))


@one_client
def test_the_workers_config_file_never_sends_old_messages_to_its_output(rig):
    rig.ask(examples(3))
    config = rig.folder / "worker.toml"
    config.write_text(f'unlabeled = "{rig.unlabeled}"\noutput = "{rig.output}"\nfrom = "latest"')
    replayed(rig, "--config", config)
    assert rig.broker.partitions(rig.output) == 0
    replayed(rig, "--config", config, "--output", again := unique("again"))
    assert len(values(rig, again)) == 3


@one_client
@pytest.mark.parametrize(
    ("options", "way_out"),
    [
        (["--skip", "0:3"], "write it as 0:120..0:180"),
        (["--skip", "0:4..0:2"], "leaves out no labels"),
        (["--to", "0:99"], "choose one from 0:0 to 0:5"),
        (["--until", "1h"], "both --unlabeled and --output"),
    ],
)
def test_a_wrong_call_gives_the_way_out(rig, options, way_out, capfd):
    rig.label(examples(5))
    assert replay(rig, *options)[0] == 2
    assert way_out in capfd.readouterr().err


@one_client
def test_labeled_from_is_refused_where_the_base_overrules_it(rig, capfd, monkeypatch):
    rig.label(examples(10))
    assert rig.catch_up("--labeled-from", "0:2") == 0
    assert replay(rig, "--base", rig.state, "--labeled-from", "0:5")[0] == 2
    assert "leave out --labeled-from" in capfd.readouterr().err
    monkeypatch.setenv("STREAMNB_LABELED_FROM", "0:2")  # The worker's own.
    assert replayed(rig, "--base", rig.state).digest == replayed(rig).digest == rig.saved().digest


@one_client
def test_a_folder_that_holds_a_model_is_never_replaced(rig, capfd):
    _, state = replay(rig)
    assert replay(rig, "--state", state)[0] == 2
    assert "name a new --state folder" in capfd.readouterr().err


@one_client
def test_the_manuals_examples_run(rig):
    prefix = unique("manual")
    rig.labeled = rig.broker.create(f"{prefix}-labels")
    rig.unlabeled = rig.broker.create(f"{prefix}-messages")
    rig.label(examples(50))
    rig.ask(examples(20))
    assert rig.catch_up() == 0
    manual = (Path(__file__).parents[3] / "docs" / "replay.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL))
    script = script.replace("127.0.0.1:9092", rig.broker.bootstrap).replace("my-", f"{prefix}-")
    script = script.replace("9f3a1c2e@0:50", rig.saved().name)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        ["sh", "-ec", script], cwd=rig.folder, env=os.environ | {"PATH": path}, check=True
    )
    assert values(rig, f"{prefix}-audit") == [rig.predictions()[17]]
    clean = {each["model"] for each in values(rig, f"{prefix}-corrected")}
    assert clean == {read_checkpoint(rig.folder / "state-2").name} != {rig.saved().name}


@one_client
def test_a_backwards_stretch_and_a_missing_topic_are_refused(rig, capfd):
    rig.label(examples(10))
    rig.ask(examples(3))
    rescoring = ["--output", unique("again"), "--unlabeled"]
    assert replay(rig, *rescoring, rig.unlabeled, "--from", "0:2", "--until", "0:1")[0] == 2
    assert "--until is before --from" in capfd.readouterr().err
    assert replay(rig, *rescoring, unique("missing"))[0] == 1
    assert capfd.readouterr().err.endswith("; check the name\n")
