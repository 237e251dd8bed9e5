import json
import math
import random
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamnb
from streamnb.evaluation.metrics import Metrics
from streamnb.models.default import scoring

from .samples import features_of, nonsense, texts, trained
from .twins import SlowClassifier


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(2, 7))
def test_it_matches_its_twin(seed, classes):
    rng = random.Random(seed)
    messages, labels = texts(80, classes, seed, vocabulary=60)
    labels[40:55] = [labels[40]] * 15
    for word in " ".join(messages[:10]).split():
        messages[70] += f" {nonsense(rng, 1)} {word}{rng.choice(['', 'zz'])} {nonsense(rng, 1)}"
    model, twin = streamnb.Classifier(), SlowClassifier()
    for message, label in zip(messages, labels, strict=True):
        keys, weight = list(features_of(message, model)), rng.choice([1, 1, 0.25, 3])
        assert model.predict_proba_one(message) == pytest.approx(twin.predict(keys), abs=1e-4)
        model.learn_one(message, label, weight)
        twin.learn(keys, label, weight)


def test_a_new_class_can_come_at_any_time():
    model = trained("Classifier", *texts(1000, 2))
    before = model.class_weights
    model.learn_many(["verify your password now"] * 3, ["phishing"] * 3)
    assert model.class_weights == before | {"phishing": 3}
    assert model.predict_one("verify password") == "phishing"


def test_a_thousand_classes_take_no_dense_rows():
    messages = [f"topic{'abcdefghij'[n % 10]} {nonsense(random.Random(n), 8)}" for n in range(1000)]
    model = trained("Classifier", messages, range(1000))
    assert model.memory_used < 100 * model.feature_count
    assert model.predict_many(messages).tolist() == list(range(1000))


def test_a_message_without_evidence_gets_the_prior():
    model = trained("Classifier", ["加微信", "💰💰💰", "hello"], ["spam", "spam", "ham"])
    scores = model.score_many(["", "unheard", None])
    assert scores.known.tolist() == [0, 0, 0]
    assert scores.probabilities == pytest.approx(np.array([[2 / 3, 1 / 3]] * 3))


def test_it_is_ready_once_two_classes_have_five_labels():
    model = trained("Classifier", ["win"] * 5 + ["hi"] * 4, ["spam"] * 5 + ["ham"] * 4)
    assert not model.ready
    model.learn_one("hi", "ham")
    assert model.ready


def test_a_very_long_message_gives_strict_json():
    messages, labels = texts(500)
    model = trained("Classifier", messages, labels)
    chances = model.predict_proba_one(" ".join(messages * 20) + nonsense(random.Random(0), 50_000))
    assert sum(json.loads(json.dumps(chances, allow_nan=False)).values()) == pytest.approx(1)


def test_repeating_a_weak_cue_brings_no_certainty():
    model = trained("Classifier", ["maybe"] * 21, ["a", "b"] * 10 + ["a"])
    assert model.predict_proba_one("maybe " * 200) == model.predict_proba_one("maybe")


def test_a_few_heavy_labels_do_not_make_it_certain_for_good():
    messages, labels = texts(1000, 3)
    model = trained("Classifier", messages[:200], labels[:200])
    model.learn_many(messages[:3], [f"c{(int(label[1]) + 1) % 3}" for label in labels[:3]], 1e6)
    model.learn_many(messages[200:], labels[200:])
    assert abs(model._knobs[[scoring.COUNT_TRUST, scoring.CORRECTION_TRUST]]).max() < 50
    assert sum(model.class_weights.values()) == 3e6 + 1000


@pytest.mark.parametrize("priors", [None, {"a": 1, "b": 1}])
@pytest.mark.parametrize("query", ["x", "unheard"])
def test_the_lightest_weight_beside_the_heaviest_gives_numbers(priors, query):
    model = streamnb.Classifier(priors=priors)
    model.learn_many(["x", "y"], ["a", "b"], [1e-320, 1e12])
    assert sum(model.predict_proba_one(query).values()) == pytest.approx(1)
    json.dumps(model.explain_one(query), allow_nan=False)


def test_fixed_priors_shift_the_odds():
    messages, labels = texts(200, 2)
    plain = trained("Classifier", messages, labels)
    fixed = trained("Classifier", messages, labels, priors={"c0": 9, "c1": 1})
    odds = [m.explain_one(messages[0], "c0")["score"] for m in (plain, fixed)]
    learned = labels.count("c0") / labels.count("c1")
    assert odds[1] - odds[0] == pytest.approx(math.log(9 / learned))


def test_merging_adds_counts_and_averages_corrections():
    messages, labels = texts(600)
    merged = trained("Classifier", messages, labels)
    merged.merge(trained("Classifier", messages, labels))
    doubled = trained("Classifier", messages * 2, labels * 2)
    once = trained("Classifier", messages, labels)
    assert counts_alone(merged, messages) == pytest.approx(counts_alone(doubled, messages))
    assert corrections(merged) == corrections(once) != []


def corrections(model):
    model._table.prune(0)
    cells, row, weights = model._table.rows.cells, 1, []
    while row < model._table.used:
        weights += cells["weight"][row + 1 : row + 1 + int(cells["size"][row])].tolist()
        row += 1 + int(cells["room"][row])
    return [weight for weight in weights if weight]


def counts_alone(model, messages):
    """Probabilities without the correction: the plain trust in the counts, and no bias."""
    model = model.clone(include_attributes=True)
    model._knobs[[scoring.COUNT_TRUST, scoring.CORRECTION_TRUST]] = scoring.PLAIN_TRUST, 0
    model._classes.totals[scoring.BIAS] = 0
    return model.predict_proba_many(messages)


def error(model, probabilities, labels):
    return 100 * np.mean(np.array(model.classes)[probabilities.argmax(axis=1)] != labels)


def split(data):
    cut = len(data[0]) * 4 // 5
    return [column[:cut] for column in data], [column[cut:] for column in data]


def sorting_cost(data, mixed):
    (messages, labels), (queries, truth) = split(data)
    order = sorted(range(len(labels)), key=labels.__getitem__)
    order = [*range(mixed), *(n for n in order if n >= mixed)]
    model = trained("Classifier", [messages[n] for n in order], [labels[n] for n in order])
    corrected = error(model, model.predict_proba_many(queries), truth)
    return corrected - error(model, counts_alone(model, queries), truth)


@pytest.mark.parametrize("mixed_first", [0, 50])
def test_sorted_labels_do_no_harm(mixed_first):
    assert sorting_cost(texts(4000, 3), mixed_first) <= 1


# Error in percent: the most to accept, and that of Vowpal Wabbit tuned for each set.
ERRORS = {
    "sms": (1.38, 1.92),
    "mail": (1.36, 1.44),
    "abuse": (10.55, 11.25),
    "zh-reviews": (10.89, 10.90),
    "intents": (15.47, 20.55),
    "news20": (10.57, 14.45),
    "adult": (13.90, None),
    "mushroom": (0.45, None),
}


def prequential(messages, labels, **settings):
    model, metrics = streamnb.Classifier(**settings), Metrics()
    probabilities = model.predict_then_learn_many(messages, labels)
    metrics.add(model.classes, probabilities, labels)
    return metrics.summary()


def test_error_calibration_and_ranking_on_public_data(data_set):
    ratios = []
    for name, (most, peer) in ERRORS.items():
        summary = prequential(*data_set(name))
        percent = 100 * (1 - summary["accuracy"])
        assert percent <= most, name
        assert summary["ece"] <= 0.02, name
        assert name != "mail" or summary["roc_auc"] >= 0.999
        ratios += [percent / peer] if peer else []
    assert statistics.geometric_mean(ratios) <= 0.75


@pytest.mark.parametrize("name", ["sms", "abuse", "zh-reviews", "intents", "mushroom"])
@pytest.mark.parametrize("mixed_first", [0, 50])
def test_sorted_public_data_does_no_harm(data_set, name, mixed_first):
    assert sorting_cost(data_set(name), mixed_first) <= 1


@pytest.mark.parametrize("change", [lambda x: x * 1e-6, lambda x: x + 1e9], ids=["tiny", "far"])
def test_the_scale_of_numbers_hardly_matters(data_set, change):
    rows, labels = data_set("adult")
    moved = [{k: change(v) if type(v) is int else v for k, v in row.items()} for row in rows]
    assert moved != rows
    assert prequential(rows, labels)["accuracy"] - prequential(moved, labels)["accuracy"] <= 0.015


@pytest.mark.parametrize("name", ["sms", "abuse"])
def test_padding_rarely_flips_a_verdict(data_set, name):
    learning, (queries, _) = split(data_set(name))
    model, rng = trained("Classifier", *learning), random.Random(0)
    padded = [f"{query} {nonsense(rng, 200)}" for query in queries]
    assert np.mean(model.predict_many(queries) != model.predict_many(padded)) <= 0.005


def test_padding_leaves_clear_verdicts_standing():
    messages, labels = texts(2000, 2)
    model, rng = trained("Classifier", messages, labels), random.Random(5)
    sure = [m for m in texts(200, 2, seed=9)[0] if max(model.predict_proba_one(m).values()) > 0.99]
    padded = [f"{message} {nonsense(rng, 200)}" for message in sure]
    assert len(sure) > 50
    assert model.predict_many(sure).tolist() == model.predict_many(padded).tolist()


@pytest.mark.parametrize("name", ["sms", "zh-spam"])
@pytest.mark.parametrize("disguise", ["invisible", "lookalike", "wide", "spaces", "dots"])
def test_disguises_cost_little_recall(data_set, name, disguise):
    change = {
        "invisible": "\u200b".join,
        "lookalike": lambda text: text.translate(str.maketrans("aeo", "аео")),
        "wide": lambda text: text.translate({n: n + 0xFEE0 for n in range(33, 127)}),
        "spaces": " ".join,
        "dots": "。".join,
    }[disguise]
    learning, testing = split(data_set(name))
    model = trained("Classifier", *learning)
    spam = [message for message, label in zip(*testing, strict=True) if label == "spam"]
    plain, hidden = (np.mean(model.predict_many(m) == "spam") for m in (spam, map(change, spam)))
    assert plain - hidden < 0.02
