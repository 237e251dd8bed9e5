import json
import random

import pytest

from streamnb.consumers.cli import main

from ..support import unique
from .rig import encoded, examples

SPAM, HAM = "w300 w301 w302 w310 w315 w290", "w1 w2 w3 w4 w5 w6"
LOSSES = """
[losses]
allow = { spam = 1 }
review = { "*" = 0.1 }
block = { ham = 1 }
"""


def contents(messages):
    return [(each.key(), each.value(), each.headers()) for each in messages]


def test_actions_route_the_original_records(rig):
    allowed, held, blocked = (unique(name) for name in ("allowed", "held", "blocked"))
    config = rig.folder / "streamnb.toml"
    config.write_text(f'{LOSSES}[route]\nallow = "{allowed}"\nblock = "{blocked}"\n')
    rig.label(examples(300))
    spam = b'\0\0\0\0\1{ "extra": [1.50], "text": "%b" }' % SPAM.encode()
    headers = [("trace", b"\xff\0"), ("trace", b"again"), ("null", None)]
    rig.broker.write(rig.unlabeled, [spam], key=b"\xfe", headers=headers)
    rig.ask([{"text": HAM}, {"text": f"{HAM} w7"}])
    rig.ask([{"text": "w150"}, {"text": "unheard"}], key=b"k", headers=[("a", b"1")])
    rig.broker.write(rig.unlabeled, [b"broken"])

    assert rig.catch_up("--config", config, "--default-route", held, "--explain", 2) == 0

    found = rig.predictions()
    assert [each["action"] for each in found] == ["block", "allow", "allow", "review", None]
    assert [len(each["evidence"]) for each in found] == [2, 2, 2, 2, 0]
    if rig.client == "kafka-python":
        headers[-1] = ("null", b"")
    assert contents(rig.broker.read(blocked)) == [(b"\xfe", spam, headers)]
    asked = contents(rig.broker.read(rig.unlabeled))
    assert contents(rig.broker.read(allowed)) == asked[1:3]
    assert contents(rig.broker.read(held)) == asked[3:5]
    assert [each["payload"] for each in rig.dead_letters()] == ["broken"]


def test_labels_route_and_an_oversized_record_does_not_block(rig, capsys):
    spam, rest = unique("spam"), unique("rest")
    routes = ["--route", f"spam={spam}", "--route", f"spma={rest}", "--default-route", rest]
    routes.append("-Xmax.request.size=20000")
    rig.ask([{"id": "early", "text": SPAM}])
    assert rig.catch_up(*routes) == 0
    rig.label(examples(300))
    rig.ask([{"id": "large", "text": SPAM}], headers=[("pad", random.Random(0).randbytes(20_000))])
    rig.ask([{"id": "spam", "text": SPAM}, {"id": "ham", "text": HAM}])
    assert rig.catch_up(*routes) == 0

    def ids(topic):
        return [json.loads(each.value())["id"] for each in rig.broker.read(topic)]

    assert (ids(spam), ids(rest)) == (["spam"], ["early", "ham"])
    assert [each["status"] for each in rig.predictions()] == ["not_ready", "ok", "ok", "ok"]
    (letter,) = rig.dead_letters()
    assert letter["origin"] == f"{rig.unlabeled}:0:1"
    assert f"too many to route to {spam}" in letter["reason"]
    assert "'spma', which is no class" in capsys.readouterr().err


def test_no_commit_passes_a_route_that_failed(rig):
    small = rig.broker.create(unique("small"), config={"max.message.bytes": "100"})
    roomy = unique("roomy")
    rig.label(examples(60))
    records = [{"text": SPAM, "pad": random.Random(0).randbytes(500).hex()}]
    rig.ask(records)
    assert rig.catch_up("--route", f"spam={small}", "--default-route", small) == 1
    assert rig.catch_up("--route", f"spam={roomy}", "--default-route", roomy) == 0
    assert [each.value() for each in rig.broker.read(roomy)] == encoded(records)


@pytest.mark.parametrize("client", ["confluent"])
def test_a_full_model_stops_the_worker_and_keeps_its_checkpoint(rig, capsys):
    rig.label([{"features": {"user": "first"}, "label": "a"}])
    assert rig.catch_up("--model", "aode", "--memory", "1MB") == 0
    before = rig.saved()
    rig.label([{"features": {"user": f"u{number}"}, "label": "a"} for number in range(2000)])
    assert rig.catch_up() == 1
    assert "do not fit, so the worker needs a new --state" in capsys.readouterr().err
    assert (rig.saved().stream, rig.saved().model.digest()) == (
        before.stream,
        before.model.digest(),
    )


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--route block=a", "--default-route"),
        ("--default-route a", "--route"),
        ("--route block --default-route b", "NAME=TOPIC"),
        ("--route block=a --route block=c --default-route b", "two topics"),
        ("--route spam=a --default-route b", "no action of the loss table"),
        ("--route block=in --default-route b", "2 jobs"),
        ("--route block=a --default-route labels", "2 jobs"),
        ("--route block=a/b --default-route b", "cannot name a topic"),
        ("--feedback labels", "2 jobs"),
        ("--feedback f --review f", "2 jobs"),
        ("--feedback f --feedback-window soon", "an age such as"),
    ],
)
def test_wrong_routes_and_topics_are_refused_before_connecting(
    options, complaint, closed_port, tmp_path, capsys
):
    (tmp_path / "c.toml").write_text(LOSSES)
    command = f"run --bootstrap {closed_port} --labeled labels --unlabeled in --output o {options}"
    places = ["--state", str(tmp_path / "state"), "--config", str(tmp_path / "c.toml")]
    assert main([*command.split(), *places]) == 2
    assert complaint in capsys.readouterr().err
