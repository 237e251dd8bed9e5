import gzip
import math
import random

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer

import streamnb

from . import twins
from .samples import features_of, rows, texts, trained


def in_order(model, probabilities):
    return probabilities[:, np.argsort(model.classes)]


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "ComplementNB"])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([1e-3, 0.5, 1.0]))
def test_counts_match_scikit_learn(name, form, seed, alpha):
    rng = np.random.default_rng(seed)
    table, queries = rng.poisson(0.6, (2, 80, 30)) * rng.choice([1, 0.37, 40])
    table[:, 3] = 0
    labels, weights = rng.integers(0, 4, 80), rng.uniform(0.1, 3, 80)
    model = trained(name, form(table), labels, weights, alpha=alpha)
    expected = getattr(naive_bayes, name)(alpha=alpha).fit(table, labels, weights)
    found = in_order(model, model.predict_proba_many(form(queries)))
    assert found == pytest.approx(expected.predict_proba(queries), abs=1e-6)


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "ComplementNB"])
@pytest.mark.parametrize("fixed", [False, True])
def test_text_matches_scikit_learn(name, fixed):
    (messages, labels), queries = texts(300), texts(50, seed=1, vocabulary=400)[0]
    words = sorted({*" ".join(queries[:20]).split(), " ".join(max(queries).split()[:2])})
    options = {"stop_words": None if fixed else words[:9], "vocabulary": words if fixed else None}
    counter = CountVectorizer(ngram_range=(1, 2), **options)
    expected = getattr(naive_bayes, name)().fit(counter.fit_transform(messages), labels)
    options["stop_words"] = options["stop_words"] or ()
    model = trained(name, messages, labels, ngrams=2, **options)
    assert model.vocabulary_size == len(counter.vocabulary_)
    found = in_order(model, model.predict_proba_many(queries))
    assert found == pytest.approx(expected.predict_proba(counter.transform(queries)), abs=1e-6)


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_gaussian_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, 90)
    table, queries = rng.normal(labels[:, None], [0.1, 1, 50, 2], (2, 90, 4))
    table[:, 3] = queries[:, 3] = 7
    model, expected = trained("GaussianNB", table, labels), naive_bayes.GaussianNB()
    found = in_order(model, model.predict_proba_many(queries))
    assert found == pytest.approx(expected.fit(table, labels).predict_proba(queries), abs=1e-6)


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([0.2, 1.0]))
def test_categorical_matches_scikit_learn_given_the_same_prior(seed, alpha):
    rng = np.random.default_rng(seed)
    table, labels = rng.integers(0, [2, 3, 5], (200, 3)), rng.integers(0, 3, 200)
    prior = (np.bincount(labels) + alpha) / (200 + 3 * alpha)
    expected = naive_bayes.CategoricalNB(alpha=alpha, class_prior=prior).fit(table, labels)
    model = trained("CategoricalNB", table, labels, alpha=alpha)
    found = in_order(model, model.predict_proba_many(table))
    assert found == pytest.approx(expected.predict_proba(table), abs=1e-6)


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([0.1, 1.0]), st.booleans())
def test_aode_matches_its_twin(seed, alpha, complete):
    messages, labels = rows(40, seed=seed)
    messages = [dict.fromkeys(["f0", "f1", "f2"] * complete, 0) | row for row in messages]
    model = trained("AODE", messages, labels, alpha=alpha)
    for query in [*rows(4, seed=seed + 1)[0], {"f0": 99, "f1": 1}, {}]:
        expected = twins.aode(messages, labels, query, alpha)
        assert model.predict_proba_one(query) == pytest.approx(expected)


def test_hybrid_is_multinomial_on_each_word_once():
    messages, labels = texts(200)
    hybrid, plain = (
        trained("HybridNB", messages, labels),
        trained("MultinomialNB", messages, labels),
    )
    once = [" ".join(dict.fromkeys(message.split())) for message in messages]
    assert hybrid.predict_proba_many(messages) == pytest.approx(plain.predict_proba_many(once))


def test_bernoulli_stays_exact_without_walking_its_vocabulary(monkeypatch):
    messages, labels = texts(2100, vocabulary=3000)
    model = trained("BernoulliNB", messages[:2000], labels[:2000])
    model.predict_one("")
    with monkeypatch.context() as patch:
        patch.delattr(streamnb.statistics.walks, "all_counts")
        for message, label in zip(messages[2000:], [*labels[2001:], "new"], strict=True):
            model.learn_one(message, label)
            model.predict_one(message)
        model.unlearn_one(messages[0], labels[0])
        tracked = model.predict_proba_many(messages)
    assert (
        tracked.tolist()
        == model.clone(include_attributes=True).predict_proba_many(messages).tolist()
    )


def test_the_rifle_that_hit():
    shots = [{"hit": True}, {"hit": False}] * 2
    labels = ["calibrated", "calibrated", "other", "other"]
    model = trained("CategoricalNB", shots, labels, [5 * 0.8, 5 * 0.2, 3 * 0.3, 3 * 0.7], alpha=0)
    assert model.predict_proba_one({"hit": True})["calibrated"] == pytest.approx(40 / 49)


def test_the_leather_shoes():
    people = [{"leather": n < 25 or n >= 90} for n in range(100)]
    model = trained("CategoricalNB", people, ["man"] * 60 + ["woman"] * 40, alpha=0)
    assert model.predict_proba_one({"leather": True})["man"] == pytest.approx(0.25 / 0.35)


def test_the_density_of_a_height():
    model = trained("GaussianNB", [[6], [5.92], [5.58], [5.92]], ["man"] * 4, ddof=1)
    assert math.exp(model.joint_log_likelihood([6])["man"]) == pytest.approx(1.5789, abs=5e-5)


@pytest.mark.parametrize("name", ["MultinomialNB", "BernoulliNB", "CategoricalNB", "AODE"])
def test_without_smoothing_the_impossible_gets_zero(name):
    model = trained(name, [{"x": 1, "y": 0}, {"x": 0, "y": 1}], ["a", "b"], alpha=0)
    assert model.predict_proba_one({"x": 1, "y": 0}) == {"a": 1.0, "b": 0.0}
    assert model.predict_proba_one({"x": 1, "y": 1}) == pytest.approx({"a": 0.5, "b": 0.5})


@pytest.mark.parametrize("name", ["Classifier", "CategoricalNB", "AODE"])
def test_a_new_category_is_ordinary_and_can_be_learned(name):
    model = trained(name, [{"country": "US"}, {"country": "CN"}], ["a", "b"])
    assert model.predict_proba_one({"country": "BR"}) == pytest.approx({"a": 0.5, "b": 0.5})
    model.learn_one({"country": "BR"}, "b")
    assert model.predict_one({"country": "BR"}) == "b"


def test_gaussian_with_one_row_for_each_class():
    model = trained("GaussianNB", [{"x": 1}, {"x": 2}], ["a", "b"])
    assert model.predict_proba_one({"x": 1.1}) == {"a": 1.0, "b": 0.0}
    assert sum(model.predict_proba_one({"x": 1e100}).values()) == 1


def test_gaussian_keeps_its_precision_far_from_zero():
    rng = np.random.default_rng(0)
    labels = rng.integers(0, 2, 5000)
    table = np.column_stack([rng.normal(labels), np.zeros(5000)])
    near, far = (
        trained("GaussianNB", t, labels).predict_proba_many(t) for t in (table, table + 1e9)
    )
    assert far == pytest.approx(near, abs=1e-4)


def test_gaussian_recovers_from_an_outlier_taken_back():
    labels = np.arange(200) % 2
    table = np.random.default_rng(0).normal(3 * labels)[:, None]
    model = trained("GaussianNB", table, labels)
    before = model.predict_proba_many(table)
    model.learn_one([1e10], 0)
    model.unlearn_one([1e10], 0)
    assert model.predict_proba_many(table) == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize("name", ["GaussianNB", "CategoricalNB", "AODE"])
def test_a_full_model_loses_no_label_that_it_accepted(name):
    model, wide = getattr(streamnb, name)(memory="1MB"), dict.fromkeys(range(20_000), 1)
    for number in range(100):
        model.learn_one({"a": number % 5}, "x")
    with pytest.raises(streamnb.ModelFullError):
        model.learn_one(wide, "x")
    with pytest.raises(streamnb.ModelFullError):
        model.label_many([{"a": 1}, wide], ["x", "x"], [1, 2])
    model.learn_one(dict.fromkeys(range(100), 1), "x")
    with pytest.raises(streamnb.ModelFullError):
        model.learn_many([{"a": 1}] * 5000, range(5000))
    assert model.label_one({"a": 1}, "x", 1).name == "LEARNED"
    assert model.class_weights == {"x": 102}


def test_a_matrix_that_is_too_wide_leaves_the_model_usable():
    model = streamnb.MultinomialNB(memory="1MB")
    with pytest.raises(streamnb.ModelFullError, match="50,000 columns"):
        model.learn_many(scipy.sparse.eye(2, 50_000), ["a", "b"])
    model.learn_one("hello", "a")
    assert model.vocabulary_size == 1


def test_gaussian_with_only_a_constant_feature_gives_the_prior():
    model = trained("GaussianNB", [{"x": 5}] * 4, list("aaab"))
    assert model.predict_proba_one({"x": 5}) == pytest.approx({"a": 0.75, "b": 0.25})


@pytest.mark.parametrize(
    ("name", "message", "cause"),
    [
        ("GaussianNB", {"city": "Oslo"}, "'city' is text"),
        ("GaussianNB", "free text", "use a text model"),
        ("CategoricalNB", "free text", "use a text model"),
        ("MultinomialNB", {"n": -1}, "'n' is negative"),
    ],
)
def test_a_model_refuses_what_it_cannot_read(name, message, cause):
    with pytest.raises(streamnb.InputError, match=cause):
        getattr(streamnb, name)().learn_one(message, "a")


@pytest.mark.parametrize("name", ["AODE", "CategoricalNB"])
def test_a_model_that_cannot_evict_refuses_to_pass_its_memory(name):
    model, rng = trained(name, *rows(50), memory="1MB"), random.Random(0)
    before = model.predict_proba_many(rows(9)[0])
    with pytest.raises(streamnb.ModelFullError, match="raise memory"):
        model.learn_many([{"id": rng.random() + 9} for _ in range(20_000)], ["c0"] * 20_000, 1e-12)
    assert model.memory_used <= 1e6
    assert model.predict_proba_many(rows(9)[0]) == pytest.approx(before)


def test_a_tokenizer_must_come_back_with_the_file(tmp_path):
    def pairs(text):
        return [text[n : n + 2] for n in range(0, len(text), 2)]

    options = {"tokenizer": pairs, "stop_words": ["一起"], "ngrams": 2}
    model = trained("MultinomialNB", ["领取红包", {"text": "一起吃饭"}], ["spam", "ham"], **options)
    assert model.vocabulary_size == 4
    assert model.explain_one("领取红包")["evidence"][2]["feature"] == "领取 红包"
    model.save(tmp_path / "model")
    with pytest.raises(streamnb.ModelFileError, match="tokenizer="):
        streamnb.load(tmp_path / "model")
    assert streamnb.load(tmp_path / "model", tokenizer=pairs).predict_one("红包") == "spam"


def test_word_lists_hold_terms_of_several_tokens():
    stopping = streamnb.MultinomialNB(stop_words=["我们", "don't"])
    assert features_of("我们 Don't 我", stopping) == features_of("我", stopping)
    fixed = streamnb.MultinomialNB(vocabulary=["发票", "Free"])
    assert list(features_of("代开发票 free FREE cash", fixed).values()) == [2, 1]


def test_counts_in_a_dict_are_the_words_of_a_text():
    model = streamnb.MultinomialNB()
    assert features_of({"win": 2, "cash": 1}, model) == features_of("Win, win cash!", model)


@pytest.mark.parametrize(("name", "least"), [("BernoulliNB", 0.8425), ("AODE", 0.92)])
def test_digits(data_dir, name, least):
    def read(part):
        with gzip.open(data_dir / "mnist" / f"{part}-images-idx3-ubyte.gz") as file:
            pixels = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
        with gzip.open(data_dir / "mnist" / f"{part}-labels-idx1-ubyte.gz") as file:
            return (pixels > 128).astype(np.uint8), np.frombuffer(file.read(), np.uint8, offset=8)

    pixels, digits = read("t10k")
    assert np.mean(trained(name, *read("train")).predict_many(pixels) == digits) >= least
