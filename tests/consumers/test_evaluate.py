import json

import pytest

import streamnb
from streamnb.consumers.cli import main
from streamnb.evaluation.metrics import Metrics

from ..library.test_evaluation import stream


def records(count, seed=0):
    return [
        {"text": text, "label": label} for text, label in zip(*stream(count, seed), strict=True)
    ]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(rows, name="data.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
        return name

    return write


@pytest.fixture
def evaluate(capsys):
    def evaluate(*arguments, status=0):
        assert main(["evaluate", "--json", *map(str, arguments)]) == status
        return json.loads(capsys.readouterr().out)

    return evaluate


def in_file_order(messages, labels):
    model, metrics = streamnb.Classifier(), Metrics()
    probabilities = model.predict_then_learn_many(messages, labels)
    metrics.add(model.classes, probabilities, labels)
    keys = ("examples", "accuracy", "macro_f1", "log_loss", "ece")
    return pytest.approx({key: metrics.summary()[key] for key in keys})


def test_every_record_counts_in_file_order(write, evaluate):
    result, expected = evaluate(write(records(300))), in_file_order(*stream(300))
    assert {key: result[key] for key in expected.expected} == expected
    assert not result["shuffled"]


def test_bursty_mail_stays_in_time_order(data_dir, data_set, evaluate):
    result, expected = evaluate(data_dir / "mail.jsonl.gz"), in_file_order(*data_set("mail"))
    assert {key: result[key] for key in expected.expected} == expected
    assert (result["shuffled"], result["positive"]) == (False, "spam")


def test_a_sorted_file_is_shuffled_and_says_so(write, evaluate):
    rows = records(1500)
    mixed, asked = evaluate(write(rows)), evaluate("data.jsonl", "--shuffle")
    by_class = evaluate(write(sorted(rows, key=lambda row: row["label"])))
    assert (by_class["shuffled"], asked["shuffled"], by_class["examples"]) == (True, True, 1500)
    assert by_class["accuracy"] == pytest.approx(mixed["accuracy"], abs=0.02)
    assert asked["log_loss"] != mixed["log_loss"]


def test_repeats_retractions_and_bad_records_are_accounted_for(write, evaluate):
    rows = [row | {"id": n} for n, row in enumerate(records(50))]
    more = [rows[1] | {"id": "1"}, rows[2] | {"retract": True}, {"text": "a", "label": "x" * 300}]
    more += [{"text": "lunch", "label": " HAM"}, {"text": "no label"}]
    result = evaluate(write(rows + more), "--delay", 100, status=1)
    assert (result["examples"], result["refused"], len(result["classes"])) == (51, 2, 3)
    assert result["left_out"] == {"same_id": 1, "retractions": 1}


def test_models_are_compared_on_a_test_file(write, evaluate, tmp_path):
    (tmp_path / "c.toml").write_text(
        '[losses]\nallow = { spam = 1, ham = 0 }\nblock = { "*" = 0.5 }\n'
    )
    common = [write(records(300)), "--test", write(records(80, 1), "test.jsonl")]
    common += ["--positive", "spam", "--config", "c.toml", "--reveal", 0.5]
    both = evaluate(*common, "--model", "classifier", "--model", "bernoulli", "--report", "r.html")
    alone = evaluate(*common, "--model", "bernoulli")
    assert both["models"]["BernoulliNB"].items() <= alone.items()
    assert both["models"]["Classifier"]["log_loss"] != alone["log_loss"]
    assert alone["examples"] == sum(alone["actions"].values()) == 80
    assert 120 < alone["labels_learned"] < 180
    assert "Worst mistakes" in (tmp_path / "r.html").read_text("utf-8")


def test_the_table_lines_up_and_cannot_steer_the_terminal(write, capsys):
    rows = [{"text": f"m{n}", "label": ["垃圾邮件", "a\x1b[2J"][n % 2]} for n in range(20)]
    assert main(["evaluate", write(rows)]) == 0
    heading, escaped, chinese = capsys.readouterr().out.splitlines()[-3:]
    assert escaped.startswith("a\\x1b[2J")
    assert len(heading) == len(escaped) == len(chinese) + 4


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--positive", "junk"], 2, "no class 'junk'; choose from"),
        (["--reveal", "20"], 2, "at most 1"),
        (["--uncertain"], 2, "what share"),
        (["--delay", "-1"], 2, "0 or more"),
        (["--report", "data.jsonl"], 2, "name a new .html file"),
        (["--report", "nowhere/r.html"], 2, "a folder that exists"),
        (["--test", "empty.jsonl"], 1, "no records"),
    ],
)
def test_wrong_calls_name_their_cause(write, capsys, arguments, status, message):
    write([], "empty.jsonl")
    assert main(["evaluate", write(records(20)), *arguments]) == status
    output = capsys.readouterr()
    assert message in output.err
    assert not output.out
