import os
import re
import shlex
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

import streamnb
from streamnb.consumers.cli import main
from streamnb.consumers.demo.stage import bundled_messages
from streamnb.consumers.worker.learning.learner import Learner
from streamnb.errors import ModelFileError

SCRIPT = Path(sys.executable).with_name("streamnb")


def check_story(output):
    """The demo's figures are those of the library on the same messages."""
    messages = bundled_messages()
    texts, labels = [m.text for m in messages], [m.label for m in messages]
    model = streamnb.Classifier()
    model.learn_many(texts[:180], labels[:180])
    right = sum(model.predict_many(texts[200:]) == labels[200:])
    assert right >= 36
    assert f"{right} of 40 are right" in output
    assert len(re.findall(r"^ x ", output, re.MULTILINE)) == 40 - right
    assert "-> dead letter: invalid JSON" in output
    assert "learn only 20 of the topic's 200 labels" in output

    before = model.predict_proba_one(texts[200])[labels[200]]
    model.learn_many(texts[180:200], labels[180:200])
    after = model.predict_proba_one(texts[200])[labels[200]]
    assert re.findall(r"-> (.*) \(model \w+@0:(\d+)\)", output) == [
        ("not_ready", "0"),
        (f"{labels[200]}, {before:.1%}", "180"),
        (f"{labels[200]}, {after:.1%}", "200"),
    ]


def test_in_process(capsys):
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    check_story(output)
    assert len(output.splitlines()) <= 64


@pytest.mark.parametrize("client", ["kafka-python", "confluent"])
def test_through_a_broker(bootstrap, client, capsys):
    assert main(["demo", "--bootstrap", bootstrap, "--client", client]) == 0
    output = capsys.readouterr().out
    check_story(output)
    assert f"Kafka at {bootstrap}" in output


def test_a_failure_of_the_worker_ends_the_demo_with_its_cause(monkeypatch, capsys):
    def fail(*_):
        raise ModelFileError("the disk is full")

    monkeypatch.setattr(Learner, "step", fail)
    assert main(["demo"]) == 1
    assert "error: the disk is full" in capsys.readouterr().err


@pytest.mark.parametrize("on_path", [True, False])
def test_the_suggested_commands_work(on_path, tmp_path):
    variables = {"PATH": str(SCRIPT.parent if on_path else tmp_path), "PYTHONIOENCODING": "latin-1"}

    def run(*command):
        environment = os.environ | variables
        return subprocess.check_output(command, cwd=tmp_path, env=environment, encoding="latin-1")

    advice = run(SCRIPT, "demo").partition("Now try")[2].splitlines()
    *commands, live = [shlex.split(line) for line in advice if line.startswith("   ")]
    assert live == [commands[0][0], "demo", "--http", "8080"]
    assert list(tmp_path.iterdir()) == []
    assert {command[0] for command in commands} == {"streamnb" if on_path else str(SCRIPT)}
    bundled = files("streamnb.consumers.demo") / "messages.jsonl"
    (tmp_path / "yours.jsonl").write_bytes(bundled.read_bytes())
    outputs = [run(*command) for command in commands]
    assert '"label":"spam"' in outputs[-1]


def test_the_messages_are_distinct_and_name_only_reserved_domains():
    texts = [message.text for message in bundled_messages()]
    assert len(set(texts)) == len(texts) == 240
    domains = re.findall(r"[a-z]+\.[a-z]+\b(?!\.[a-z])", "\n".join(texts))
    assert set(domains) == {"example.com", "example.net", "example.org"}
