import json

import pytest

import streamnb
from streamnb.consumers.cli import cli, main


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    """Runs a command with a config file, and returns its status, output and log."""
    monkeypatch.chdir(tmp_path)
    records = [{"text": "win", "label": "spam"}, {"text": "lunch", "label": "not spam"}]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))

    def call(line, config=""):
        (tmp_path / "c.toml").write_text(config)
        return main([*line.split(), "--config", "c.toml"]), *capsys.readouterr()

    return call


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        ("half-life = [1]", "give it one value"),
        ("half-life = 1.5", "not a valid integer"),
        ("half-life = true", "not a valid integer"),
        ("alpha = { a = 1 }", "give it one value"),
        ("header = 3", "not a valid boolean"),
        ('label-map = { spam = ["a"] }', "give it one value"),
        ('[labeled]\nlabel-field = ["a", "b"]', "give it one value"),
        ('text = "body"', "is no option"),
        ('features = ["age"]', "is no option"),
        ('config = "other.toml"', "is no option"),
    ],
)
def test_a_value_of_the_wrong_kind_gets_one_line(call, config, complaint):
    status, _, log = call("learn a.jsonl --state model", config)
    assert (status, len(log.splitlines())) == (2, 1)
    assert complaint in log


@pytest.mark.parametrize("table", ["", "[labeled]"])
def test_values_mean_what_they_would_on_the_command_line(call, table):
    config = f'state = 2026\n{table}\nlabel-map = {{ spam = true, "not spam" = 0.0 }}'
    assert call("learn a.jsonl", config)[0] == 0
    assert streamnb.load("2026").classes == ["true", "0"]


def test_brokers_may_be_a_list_and_properties_need_no_quotes(tmp_path):
    config = tmp_path / "c.toml"
    config.write_text('bootstrap = ["a:1", "b:2"]\n[property]\nlinger.ms = 5\n"client.id" = "x"')
    parent = cli.make_context("streamnb", ["demo"])
    options = cli.commands["demo"].make_context("demo", ["--config", str(config)], parent).params
    assert options["bootstrap"] == "a:1,b:2"
    assert options["properties"] == ("linger.ms=5", "client.id=x")


def test_the_label_to_learn_is_not_the_label_to_explain(call):
    call("learn a.jsonl --state model")
    why = json.loads(call("explain win --state model --json", 'label = "not spam"\ntop = 0')[1])
    assert (why["label"], why["evidence"]) == ("spam", [])


def test_labels_in_a_variable_keep_their_spaces(call, monkeypatch):
    monkeypatch.setenv("STREAMNB_LABELS", "not spam, spam")
    monkeypatch.setenv("STREAMNB_PRIORS", "not spam=0.9, spam=0.1")
    assert call("learn a.jsonl --state model")[0] == 0
    assert streamnb.load("model").class_weights == {"spam": 1, "not spam": 1}
