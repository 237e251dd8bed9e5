"""Model files of every released format keep opening, whole. Never rewrite them.

For a new format, `python -m tests.library.test_released` adds a folder.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import streamnb
from streamnb.storage.container import VERSION

from .samples import ALL_MODELS, TEXT_MODELS, rows, texts

FOLDER = Path(__file__).with_name("released")
TEXT = "Ｆrée 代開發票 at x@a.example, 42 वर्ष 💰 &amp; <b>more</b>"


def write(folder, name):
    messages, labels = rows(24)
    settings = {}
    if name in ["Classifier", *TEXT_MODELS]:
        sentences = [TEXT, *texts(23, vocabulary=30)[0]]
        messages = [row | {"text": text} for row, text in zip(messages, sentences, strict=True)]
        settings = {"half_life": 2} if name == "HybridNB" else {"half_life": 100}
    model = getattr(streamnb, name)(**settings)
    model.label_many(messages[:20], labels[:20], range(20))
    model.save(folder / f"{name}.snb")
    queries = [messages[0], *messages[19:]]
    facts = {
        "settings": model.settings,
        "classes": model.class_weights,
        "queries": queries,
        "probabilities": model.predict_proba_many(queries).tolist(),
        "last label": [messages[19], labels[19], 19],
    }
    (folder / f"{name}.json").write_text(json.dumps(facts, ensure_ascii=False) + "\n", "utf-8")


@pytest.mark.parametrize("name", ALL_MODELS)
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_released_file_opens_and_predicts_as_it_did(version, name):
    model = streamnb.load(FOLDER / str(version) / f"{name}.snb")
    facts = json.loads((FOLDER / str(version) / f"{name}.json").read_text("utf-8"))
    assert facts["settings"].items() <= model.settings.items()
    assert model.class_weights == pytest.approx(facts["classes"])
    expected = np.array(facts["probabilities"])
    assert model.predict_proba_many(facts["queries"]) == pytest.approx(expected, abs=1e-6)
    assert model.label_one(*facts["last label"]).name == "REPEATED"


if __name__ == "__main__":
    (FOLDER / str(VERSION)).mkdir(parents=True)
    for model_name in ALL_MODELS:
        write(FOLDER / str(VERSION), model_name)
