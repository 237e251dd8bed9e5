import copy
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamnb

from .samples import TEXT_MODELS, nonsense, rows, texts, trained
from .test_classifier import counts_alone, prequential

QUERIES = rows(20, seed=99)[0]


def faded(count, half_life):
    return 0.5 ** ((count - np.arange(count)) / half_life)


@pytest.mark.parametrize("name", TEXT_MODELS)
@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([7, 40, 1000]))
def test_a_half_life_is_a_fading_weight_on_each_label(name, seed, half_life):
    messages, labels = rows(200, seed=seed)
    model = getattr(streamnb, name)(half_life=half_life)
    model.predict_then_learn_many(messages, labels)
    twin = trained(name, messages, labels, faded(200, half_life))
    assert model.class_weights == pytest.approx(twin.class_weights)
    assert model.predict_proba_many(QUERIES) == pytest.approx(twin.predict_proba_many(QUERIES))


def test_the_counts_of_the_default_model_fade_alike():
    messages, labels = rows(500)
    model = trained("Classifier", messages, labels, half_life=50)
    twin = trained("Classifier", messages, labels, faded(500, 50))
    assert counts_alone(model, QUERIES) == pytest.approx(counts_alone(twin, QUERIES))


def test_the_correction_fades_and_then_the_feature_goes():
    messages, labels = texts(4000, 2)
    model = trained("Classifier", messages[:500], labels[:500], half_life=200)
    model.learn_many([f"{message} special" for message in messages[:40]], ["c0"] * 40)
    strengths = []
    for start in range(500, 3700, 800):
        strengths.append(model.explain_one("special", "c0")["evidence"][0]["contribution"])
        model.learn_many(messages[start : start + 800], labels[start : start + 800])
    assert strengths == sorted(strengths, reverse=True)
    assert strengths[-1] < strengths[0] / 50
    model.learn_many(messages, labels)
    assert model.score_many(["special"]).known[0] == 0


def test_a_retraction_takes_what_is_left_of_the_label():
    messages, labels = rows(100)
    model = streamnb.MultinomialNB(half_life=10)
    model.label_many(messages, labels, range(100))
    model.label_many(messages[75:90], [None] * 15, range(75, 90))
    weights = faded(100, 10)
    weights[75:90] = 0
    twin = trained("MultinomialNB", messages, labels, weights)
    assert model.predict_proba_many(QUERIES) == pytest.approx(twin.predict_proba_many(QUERIES))


def test_models_that_forget_merge_as_they_stand():
    shards = [rows(130), rows(45, seed=1)]
    one, other = (trained("MultinomialNB", *shard, half_life=20) for shard in shards)
    before = other.digest()
    one.merge(other)
    twin = trained("MultinomialNB", *shards[0], faded(130, 20))
    twin.learn_many(*shards[1], faded(45, 20))
    assert one.predict_proba_many(QUERIES) == pytest.approx(twin.predict_proba_many(QUERIES))
    assert other.digest() == before


def test_a_class_that_has_faded_away_still_saves_and_predicts():
    model = trained("Classifier", ["old"] + ["new"] * 5000, ["a"] + ["b"] * 5000, half_life=2)
    assert sum(copy.deepcopy(model).predict_proba_one("old new").values()) == pytest.approx(1)


def test_forgetting_keeps_a_stream_of_new_words_small():
    rng = random.Random(0)
    messages = [nonsense(rng, 10) for _ in range(20_000)]
    model = trained("Classifier", messages, ["a", "b"] * 10_000, half_life=100)
    assert model.feature_count < trained("Classifier", messages[:2000], ["a"] * 2000).feature_count


@pytest.mark.parametrize(("half_life", "most"), [(None, 1.5), (5000, 1.2)])
@pytest.mark.parametrize(
    ("name", "swapped"),
    [
        ("abuse", ("offensive", "neither")),
        ("abuse", ("offensive", "hate")),
        ("zh-reviews", ("negative", "positive")),
    ],
)
def test_an_old_model_follows_two_classes_that_swap_names(data_set, name, swapped, half_life, most):
    messages, labels = data_set(name)
    old, rng, order = len(labels) - 8000, random.Random(0), []
    while len(order) < 200_000:
        order += rng.sample(range(old), old)
    history = [[column[n] for n in order[:200_000]] for column in (messages, labels)]
    renamed = [dict([swapped, swapped[::-1]]).get(label, label) for label in labels[old:]]
    errors = []
    for model in (trained("Classifier", *history, half_life=half_life), streamnb.Classifier()):
        verdicts = model.predict_then_learn_many(messages[old:], renamed).argmax(axis=1)
        errors.append(np.mean((np.array(model.classes)[verdicts] != renamed)[4000:]))
    assert errors[0] <= most * errors[1]


def test_a_quarter_of_the_memory_costs_little(data_set):
    messages, labels = data_set("news20")
    whole = trained("Classifier", messages, labels)
    whole._table.prune(0)  # Its gaps are no part of its size.
    small = prequential(messages, labels, memory=whole.memory_used // 4)
    assert whole.evicted == 0
    assert prequential(messages, labels)["accuracy"] - small["accuracy"] <= 0.01
