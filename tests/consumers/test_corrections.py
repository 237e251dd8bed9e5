import json

import pytest

import streamnb
from streamnb.consumers.cli import main


@pytest.fixture
def learn(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def learn(name, records, *options):
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)))
        assert main(["learn", name, "--state", "state", *options]) == 0
        return streamnb.load("state").class_weights, capsys.readouterr().err

    return learn


def rows(word):
    return [{"id": n, "text": f"{word} {n}", "label": ["ham", "spam"][n % 2]} for n in range(1, 11)]


def test_a_file_loaded_twice_counts_once(learn):
    learn("a.jsonl", rows("apple"))
    once = streamnb.load("state").digest()
    weights, log = learn("a.jsonl", rows("apple"))
    assert (weights, streamnb.load("state").digest()) == ({"ham": 5, "spam": 5}, once)
    assert "10 repeated" in log


def test_two_files_numbered_from_one_are_both_learned(learn):
    learn("a.jsonl", rows("apple"))
    weights, log = learn("b.jsonl", rows("pear"))
    assert weights == {"ham": 10, "spam": 10}
    assert "repeated" not in log


def test_the_closing_line_says_what_became_of_corrections(learn):
    first, second, third, *_ = rows("apple")
    learn("a.jsonl", rows("apple"))
    corrections = [
        first | {"label": "ham"},
        second | {"retract": True},
        third | {"label": "ham", "source": "auto"},
        {"id": 99, "text": "never", "retract": True},
    ]
    weights, log = learn("b.jsonl", corrections)
    assert weights == {"ham": 5, "spam": 4}
    assert "1 changed, 1 retracted, 1 outranked by a person's, 1 retracted but unknown" in log


@pytest.mark.parametrize(("model", "then"), [("classifier", "evicts"), ("categorical", "stops")])
def test_inspect_shows_the_ceiling_and_the_horizon(learn, capsys, model, then):
    learn("a.jsonl", [{"features": {"a": "b"}, "label": "c"}], "--model", model, "--memory", "64MB")
    main(["inspect", "--state", "state", "--json"])
    shown = json.loads(capsys.readouterr().out)
    assert (shown["memory_ceiling"], shown["at_the_ceiling"]) == (64_000_000, then)
    assert shown["ledger_horizon"] == pytest.approx(250_000, abs=1)


@pytest.mark.parametrize(("number", "text"), [(1, "1"), (1.0, "1"), (1700.25, "1700.25")])
def test_an_id_is_its_string_as_feedback_writes_it(learn, number, text):
    first = {"id": number, "text": "hello", "label": "ham"}
    assert learn("a.jsonl", [first, first | {"id": text, "label": "spam"}])[0] == {"spam": 1}
