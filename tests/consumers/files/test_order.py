import json
import random

import pytest

import streamnb
from streamnb.consumers.files import order

from .support import Result


def jsonl(labels, ids=None):
    return "\n".join(
        json.dumps({"id": ids and ids[n], "text": str(n), "label": label})
        for n, label in enumerate(labels)
    )


@pytest.fixture(params=[order.WINDOW_BYTES, 40_000], ids=["in memory", "on disk"])
def window(request, monkeypatch):
    monkeypatch.setattr(order, "WINDOW_BYTES", request.param)
    monkeypatch.setattr("streamnb.consumers.files.inputs.lines.BLOCK_BYTES", 4096)


@pytest.mark.parametrize(
    "labels",
    [
        ["spam"] * 1000 + ["ham"] * 2000,
        ["spam", "Spam"] * 500 + ["ham"] * 1000,
        [f"class {n // 4}" for n in range(600)],
        ["spam"] * 10 + ["ham"] * 10,
    ],
)
def test_sorted_records_are_all_kept_and_mixed(read, caplog, window, labels):
    found = read(jsonl(labels), order="mixed")
    assert sorted(found.lines) == list(range(1, len(labels) + 1))
    assert [int(text) + 1 for text, _ in found.pairs] == found.lines
    assert not order.Runs().add(order.FileBatch([], [], found.records)).are_sorted
    assert "sorted by class" in caplog.text


@pytest.mark.parametrize(
    "labels",
    [
        random.Random(0).choices("ab", k=2000),
        random.Random(0).choices("ab", [500, 1], k=3000),
        ["a"] * 150 + random.Random(0).choices("ab", k=2000) + ["b"] * 60 + ["a"] * 60,
        ["a"] * 1000,
        ["a", "a", "b", "b"],
    ],
    ids=["even", "rare class", "bursts", "one class", "tiny"],
)
def test_other_records_keep_their_order(read, window, labels):
    assert read(jsonl(labels), order="mixed").lines == list(range(1, len(labels) + 1))


@pytest.mark.parametrize("distinct", [1, 700])
def test_a_shuffle_keeps_the_order_within_an_id_and_ignores_the_memory(read, monkeypatch, distinct):
    ids = [n % distinct for n in range(2000)]
    lines = read(jsonl("ab" * 1000, ids), order="shuffled").lines
    assert sorted(lines, key=lambda n: ids[n - 1]) == sorted(
        range(1, 2001), key=lambda n: ids[n - 1]
    )
    assert (lines == sorted(lines)) == (distinct == 1)
    monkeypatch.setattr(order, "WINDOW_BYTES", 5000)
    assert Result("data", order="shuffled").lines == lines


def test_bursty_real_mail_keeps_its_order(data_dir):
    assert Result(data_dir / "mail.jsonl.gz", order="mixed").lines == list(range(1, 6047))


@pytest.mark.parametrize("name", ["waimai_10k.csv", "banking77-test.csv"])
def test_a_sorted_file_teaches_as_well_as_a_shuffled_one(data_dir, tmp_path, name):
    pairs = Result(data_dir / "raw" / name).pairs
    train, test = [pair for n, pair in enumerate(pairs) if n % 3], pairs[::3]
    path = tmp_path / "sorted.jsonl"
    path.write_text("\n".join(json.dumps({"text": text, "label": label}) for text, label in train))

    def accuracy(examples):
        model = streamnb.Classifier()
        model.learn_many(*map(list, zip(*examples, strict=True)))
        return (model.predict_many([text for text, _ in test]) == [y for _, y in test]).mean()

    usual = [accuracy(random.Random(seed).sample(train, len(train))) for seed in range(5)]
    assert accuracy(Result(path, order="mixed").pairs) > sum(usual) / len(usual) - 0.01
