"""What holds for every model."""

import copy
import pickle
import random
import threading
import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st
from river import checks, compose, evaluate, metrics
from sklearn.model_selection import GridSearchCV, cross_val_score

import streamnb
from streamnb.sklearn import StreamNBClassifier

from .samples import ALL_MODELS, TEXTBOOK_MODELS, nonsense, rows, texts, trained

QUERIES = rows(30, seed=99)[0]
every_model = pytest.mark.parametrize("name", ALL_MODELS)
every_textbook_model = pytest.mark.parametrize("name", TEXTBOOK_MODELS)
few = settings(max_examples=10)
seeds = st.integers(0, 10_000)


def weighted_rows(seed, count=60):
    rng = random.Random(seed)
    return *rows(count, seed=seed), [rng.choice([1, 1, 0.1, 2.5]) for _ in range(count)]


def assert_alike(one, other):
    assert one.class_weights == pytest.approx(other.class_weights)
    for query in QUERIES:
        assert one.predict_proba_one(query) == pytest.approx(
            other.predict_proba_one(query), abs=1e-6
        )


@every_model
@pytest.mark.filterwarnings("ignore::streamnb.FieldWarning")
def test_it_passes_the_checks_of_river(name):
    checks.check_estimator(getattr(streamnb, name)())


@every_model
@few
@given(seeds, st.lists(st.integers(0, 60), max_size=6))
def test_batch_size_changes_nothing(name, seed, cuts):
    messages, labels, weights = weighted_rows(seed)
    whole = trained(name, messages, labels, weights)
    parts, singles, testing = whole.clone(), whole.clone(), whole.clone()
    for start, stop in zip([0, *sorted(cuts)], [*sorted(cuts), 60], strict=True):
        parts.learn_many(messages[start:stop], labels[start:stop], weights[start:stop])
        parts.predict_many(QUERIES)
        parts = pickle.loads(pickle.dumps(parts))
    before = []
    for example in zip(messages, labels, weights, strict=True):
        chances = singles.predict_proba_one(example[0])
        before.append([chances.get(label, 0) for label in whole.classes])
        singles.learn_one(*example)
    assert testing.predict_then_learn_many(messages, labels, weights).tolist() == before
    assert len({model.digest() for model in (whole, parts, singles, testing)}) == 1
    expected = [list(singles.predict_proba_one(query).values()) for query in QUERIES]
    assert whole.predict_proba_many(QUERIES).tolist() == expected


@every_textbook_model
@few
@given(seeds)
def test_order_changes_nothing(name, seed):
    examples = weighted_rows(seed)
    backwards = [column[::-1] for column in examples]
    assert_alike(trained(name, *examples), trained(name, *backwards))


@every_textbook_model
@few
@given(seeds)
def test_unlearning_undoes_learning(name, seed):
    examples = weighted_rows(seed)
    extra = [*zip(*weighted_rows(seed + 1, 20), strict=True)]
    extra += [({"f0": 9, "new": 1, "zero": 0}, "c0", 0.3), ({"f1": 1}, "new class", 1)]
    model = trained(name, *examples)
    for example in extra:
        model.learn_one(*example)
        model.predict_one(example[0])
    for example in extra:
        model.unlearn_one(*example)
    assert_alike(model, trained(name, *examples))


@every_model
def test_unlearning_what_was_never_learned_leaves_no_negative_count(name):
    model = trained(name, *rows(20))
    for message, label in zip(*rows(15, classes=4, seed=1), strict=True):
        model.unlearn_one(message, label, 1.5)
    assert all(weight > 0 for weight in model.class_weights.values())
    assert copy.deepcopy(model).predict_proba_many(QUERIES).sum(axis=1) == pytest.approx(1)


@every_textbook_model
@few
@given(seeds, st.integers(0, 60))
def test_merged_shards_equal_the_whole(name, seed, cut):
    examples = weighted_rows(seed)
    merged = trained(name, *(column[:cut] for column in examples))
    merged.predict_many(QUERIES)
    merged.merge(trained(name, *(column[cut:] for column in examples)))
    assert_alike(merged, trained(name, *examples))


@every_textbook_model
def test_a_weight_is_so_many_copies(name):
    messages, labels = rows(40)
    weighted = trained(name, [*messages, {"f0": 7}], [*labels, "nothing"], [2] * 40 + [0])
    assert_alike(weighted, trained(name, messages * 2, labels * 2))


def test_models_with_other_settings_do_not_merge():
    with pytest.raises(streamnb.SettingsError, match="alpha"):
        streamnb.MultinomialNB().merge(streamnb.MultinomialNB(alpha=2))
    with pytest.raises(streamnb.SettingsError, match="model"):
        streamnb.MultinomialNB().merge(streamnb.HybridNB())


@every_model
def test_predicting_changes_nothing(name):
    model = trained(name, *rows(50))
    before = model.digest()
    model.predict_many([{"f0": n + 0.5, "f1": 1} for n in range(10_000)])
    model.explain_one(QUERIES[0])
    assert model.digest() == before


@every_model
def test_arrays_frames_and_dicts_agree(name):
    messages, labels = rows(80)
    frame = pd.DataFrame(messages, index=range(100, 180))
    frame.columns = range(6)
    dicts = [{k: v for k, v in row.items() if v == v} for row in frame.to_dict("records")]
    expected = trained(name, dicts, labels).predict_proba_many(dicts)
    for table in (frame, frame.to_numpy(), frame.to_numpy().tolist(), frame.astype("Int64")):
        model = trained(name, table, pd.Series(labels))
        assert np.asarray(model.predict_proba_many(table)) == pytest.approx(expected)
    assert model.predict_proba_many(frame).columns.tolist() == model.classes
    assert model.predict_many(frame).index.equals(frame.index)


@every_model
def test_an_untrained_model_says_nothing(name):
    model = getattr(streamnb, name)()
    assert model.predict_proba_one({"a": 1}) == {}
    assert model.predict_one({"a": 1}) is None
    assert model.predict_many([{"a": 1}]).tolist() == [None]
    assert model.explain_one({"a": 1})["label"] is None
    model.learn_many([], [])
    assert model.predict_proba_many([]).shape == (0, 0)


@every_model
def test_contributions_add_up_to_the_score(name):
    model = trained(name, *rows(200))
    for query in QUERIES[:10]:
        chances = model.predict_proba_one(query)
        for limit in (None, 2):
            why = model.explain_one(query, limit=limit)
            parts = [item["contribution"] for item in why["evidence"]]
            assert why["prior"] + sum(parts) + why["rest"] == pytest.approx(why["score"], abs=1e-6)
        assert why["label"] == model.predict_one(query)
        assert why["probability"] == pytest.approx(chances[why["label"]])
        assert why["score"] == pytest.approx(
            np.log(chances[why["label"]] / chances[why["against"]])
        )
        named = {item["feature"] for item in model.explain_one(query)["evidence"]}
        absent = {"(absent features)"} if name == "BernoulliNB" else set()
        assert named - absent <= {f"{field}={value}" for field, value in query.items()}


@every_textbook_model
def test_fixed_priors_replace_learned_ones(name):
    model = trained(name, *rows(60, classes=2), priors={"c0": 0.9, "c1": 0.1})
    assert model.explain_one(QUERIES[0], "c0")["prior"] == pytest.approx(np.log(9))
    with pytest.raises(streamnb.InputError, match="allowed labels: c0, c1"):
        model.learn_one(QUERIES[0], "c2")


@every_model
def test_it_works_in_river_and_in_scikit_learn(name):
    messages, labels = rows(600)
    pipeline = compose.Discard("f5") | getattr(streamnb, name)()
    stream = zip(messages, labels, strict=True)
    assert evaluate.progressive_val_score(stream, pipeline, metrics.Accuracy()).get() > 0.45
    adapter = StreamNBClassifier(getattr(streamnb, name)())
    assert cross_val_score(adapter, pd.DataFrame(messages), labels, cv=3).mean() > 0.45
    assert cross_val_score(adapter, messages, labels, cv=3, scoring="roc_auc_ovr").mean() > 0.6


def test_a_class_is_its_string_and_keeps_its_first_type():
    model = trained("Classifier", ["a"] * 6, [1, "1", 1.0, "true", True, np.int64(2)])
    assert model.class_weights == {1: 3, "true": 2, 2: 1}
    assert [type(label) for label in copy.deepcopy(model).classes] == [int, str, int]


@pytest.mark.parametrize(
    ("label", "weight", "cause"),
    [
        ("spma", 1, "not one of the allowed labels: ham, spam"),
        (None, 1, "must be a string"),
        (0.5, 1, "must be a string"),
        (" ", 1, "1 to 200 characters"),
        ("ham", -1, "weight"),
        ("ham", float("nan"), "weight"),
    ],
)
def test_a_bad_label_refuses_its_batch(label, weight, cause):
    model = streamnb.Classifier(labels=["ham", "spam"])
    with pytest.raises(streamnb.InputError, match=cause):
        model.learn_many(["a", "b"], ["spam", label], [1, weight])
    with pytest.raises(streamnb.InputError, match=cause):
        model.learn_one("b", label, weight)
    assert model.digest() == model.clone().digest()


def test_a_flood_of_labels_meets_the_limit_on_classes():
    model = trained("MultinomialNB", ["a"] * 10_000, range(10_000))
    with pytest.raises(streamnb.InputError, match="10,000 classes"):
        model.learn_one("a", "one more")


@pytest.mark.parametrize("name", ["Classifier", "MultinomialNB", "CategoricalNB"])
def test_free_text_as_a_category_names_the_field(name):
    with pytest.warns(streamnb.FieldWarning, match="'body' looks like free text"):
        getattr(streamnb, name)().learn_one({"body": "please call me back about the prize"}, "spam")


def test_a_field_that_was_never_learned_is_named_once():
    model = trained("Classifier", [{"text": "hi", "links": 1}], ["ham"])
    with pytest.warns(streamnb.FieldWarning, match="'link' was never learned"):
        model.predict_one({"text": "hi", "link": 1})
    with warnings.catch_warnings(action="error"):
        model.predict_many([{"text": "hi", "link": 1}, "hi", {"links": 2}])
    with pytest.warns(streamnb.FieldWarning, match="'text' was never learned"):
        trained("Classifier", *rows(5)).predict_one("some text")


def test_threads_can_learn_predict_and_save_at_once(tmp_path):
    messages, labels = texts(3000)
    messages = [f"{m} {nonsense(random.Random(n), 20)}" for n, m in enumerate(messages)]
    model, done, failures = streamnb.Classifier(memory="2MB"), threading.Event(), []

    def keep(work):
        try:
            while not done.is_set():
                work()
        except Exception as error:
            failures.append(error)

    jobs = (lambda: model.predict_many(messages[:50]), lambda: model.save(tmp_path / "model"))
    threads = [threading.Thread(target=keep, args=(job,)) for job in jobs]
    for thread in threads:
        thread.start()
    for start in range(0, 3000, 100):
        model.learn_one(messages[start], labels[start])
        model.learn_many(messages[start + 1 : start + 100], labels[start + 1 : start + 100])
    done.set()
    for thread in threads:
        thread.join()
    assert not failures
    assert model.digest() == trained("Classifier", messages, labels, memory="2MB").digest()


@every_model
@pytest.mark.parametrize(
    "columns", [["a", "a"], [1, "1"], [("a", 1), ("a", 20240101)], [b"a", 0.5]]
)
def test_columns_that_are_no_distinct_names_are_refused(name, columns):
    with pytest.raises(streamnb.InputError, match="name"):
        trained(name, pd.DataFrame([[1.0, 2], [3, 4]], columns=columns), ["x", "y"])


@every_model
def test_labels_with_ids_take_tables_and_any_batches(name):
    frame = pd.DataFrame({"a": [1, 2, 1], "b": [0, 3, 3]})
    whole, singly = getattr(streamnb, name)(), getattr(streamnb, name)()
    whole.label_many(frame, ["x", "y", "x"], range(3))
    for id, (row, label) in enumerate(zip(frame.to_dict("records"), "xyx", strict=True)):
        singly.label_one(row, label, id)
    assert whole.digest() == singly.digest()


def test_a_frame_is_no_list_of_labels():
    with pytest.raises(streamnb.InputError, match="not one DataFrame"):
        trained("Classifier", ["a"], pd.DataFrame({"label": ["spam"]}))


def test_false_and_zero_stay_two_classes():
    assert trained("Classifier", ["a", "b"], [False, 0]).class_weights == {False: 1, "0": 1}


def test_sparse_and_masked_arrays_give_only_the_values_that_they_hold():
    sparse = scipy.sparse.csr_array(([2.0], ([0], [5])), shape=(1, 10**6))
    masked = np.ma.masked_less([[-999] * 5 + [2.0]], 0)
    found = [trained("Classifier", table, ["x"]) for table in (sparse, masked, [{5: 2}])]
    assert [model.feature_count for model in found] == [3, 3, 3]


def test_settings_are_copied():
    model = streamnb.Classifier(text=iter(["body"]), labels=iter("ab"))
    assert (
        copy.deepcopy(model).settings
        == streamnb.Classifier(text="body", labels=["a", "b"]).settings
    )


def test_a_grid_search_reaches_the_settings_of_the_model():
    search = GridSearchCV(
        StreamNBClassifier(streamnb.MultinomialNB()), {"model__alpha": [1e6, 0.5]}
    )
    assert search.fit(*texts(200)).best_estimator_.model_.alpha == 0.5
