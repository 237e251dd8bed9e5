import copy
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamnb
from streamnb.models.correctable import Outcome

from .samples import ALL_MODELS, TEXTBOOK_MODELS, nonsense, rows, texts, trained
from .test_classifier import counts_alone, error, split

MESSAGES = rows(6, seed=3)[0]
events = st.tuples(
    st.integers(0, 5), st.sampled_from(["c0", "c1", None]), st.sampled_from([1, 0.3]), st.booleans()
)


def slow_ledger(events):
    """The label that stands for each id, and what became of each event."""
    standing, outcomes = {}, []
    for id, label, weight, automatic in events:
        old, old_weight, was_automatic = standing.get(id, (None, 0, True))
        if id in standing and old == label and (label is None or weight == old_weight):
            outcome = Outcome.REPEATED
        elif automatic and not was_automatic:
            outcome = Outcome.OUTRANKED
        elif old is None:
            outcome = Outcome.UNKNOWN if label is None else Outcome.LEARNED
        else:
            outcome = Outcome.RETRACTED if label is None else Outcome.CHANGED
        if was_automatic or not automatic:
            standing[id] = label, weight, automatic
        outcomes.append(outcome)
    return standing, outcomes


def apply(model, events):
    ids, labels, weights, automatic = zip(*events, strict=True)
    messages = [MESSAGES[id] for id in ids]
    return model.label_many(messages, labels, ids, weights, automatic=automatic).outcomes.tolist()


@pytest.mark.parametrize("name", TEXTBOOK_MODELS)
@settings(max_examples=25)
@given(st.lists(events, min_size=1, max_size=30))
def test_any_history_leaves_the_counts_of_the_labels_that_stand(name, events):
    model, expected = trained(name, *rows(20)), trained(name, *rows(20))
    standing, outcomes = slow_ledger(events)
    assert apply(model, events) == outcomes
    for id, (label, weight, _) in standing.items():
        if label:
            expected.learn_one(MESSAGES[id], label, weight)
    assert model.class_weights == pytest.approx(expected.class_weights)
    found = model.predict_proba_many(MESSAGES)
    assert found == pytest.approx(expected.predict_proba_many(MESSAGES), abs=1e-6)


@pytest.mark.parametrize("half_life", [None, 2])
@settings(max_examples=25)
@given(st.lists(events, min_size=1, max_size=40))
def test_batches_and_restarts_change_nothing(half_life, events):
    whole, parts = (streamnb.Classifier(half_life=half_life) for _ in range(2))
    apply(whole, events)
    for event in events:
        apply(parts, [event])
        parts = copy.deepcopy(parts)
    assert whole.digest() == parts.digest()


@pytest.mark.parametrize("name", ALL_MODELS)
def test_retracting_the_heaviest_label_spares_the_rest_of_its_class(name):
    model = trained(name, *rows(20))
    weights, before = model.class_weights, model.predict_proba_many(MESSAGES)
    apply(model, [(0, "c0", 1e12, False), (0, None, 1, False)])
    assert model.class_weights == weights
    if name in TEXTBOOK_MODELS:
        assert model.predict_proba_many(MESSAGES) == pytest.approx(before, abs=1e-3)


def test_spam_twice_then_ham_then_retracted():
    messages, labels = texts(200, 2)
    message = f"{messages[0]} brand new words"
    model = trained("Classifier", messages, labels)
    for label, outcome in [
        ("c1", Outcome.LEARNED),
        ("c1", Outcome.REPEATED),
        ("c0", Outcome.CHANGED),
        (None, Outcome.RETRACTED),
    ]:
        before = model.digest()
        assert model.label_one(message, label, "m1") == outcome
        assert (model.digest() == before) == (outcome == Outcome.REPEATED)
        expected = trained("Classifier", messages, labels)
        if label:
            expected.learn_one(message, label)
        assert model.class_weights == expected.class_weights
        assert counts_alone(model, [message]) == pytest.approx(counts_alone(expected, [message]))
    assert model.score_many(["brand new words"]).known[0] == 0


def test_a_retraction_takes_back_most_of_its_step_from_rare_features():
    messages, labels = texts(300, 2)
    model = trained("Classifier", [*messages, "rare words here"], [*labels, "c0"])
    scores = [model.explain_one("rare words", "c0")["score"]]
    for label in ("c1", None):
        model.label_one("rare words", label, "m1")
        scores.append(model.explain_one("rare words", "c0")["score"])
    assert abs(scores[2] - scores[0]) < abs(scores[1] - scores[0]) / 4


def test_a_label_against_a_sure_verdict_moves_it():
    messages, labels = texts(3000, 2)
    model = trained("Classifier", messages, labels)
    chances = model.predict_proba_many(messages)[:, model.classes.index("c1")]
    message = messages[np.abs(np.log(chances / 1e-4 + 1e-9)).argmin()]
    before = model.predict_proba_one(message)["c1"]
    model.label_one(message, "c1", "m1")
    assert before < 2e-4
    assert model.predict_proba_one(message)["c1"] > 2 * before


def test_a_person_outranks_an_automatic_label():
    model = streamnb.Classifier()
    for label, automatic in [("spam", True), ("ham", False), ("spam", True)]:
        outcome = model.label_one("hello", label, 1, automatic=automatic)
    assert (outcome, model.class_weights) == (Outcome.OUTRANKED, {"ham": 1})


def test_an_example_is_its_id_and_its_content():
    model = streamnb.Classifier()
    same = [({"text": "hi", "n": 1}, 7), ({"n": 1.0, "gone": None, "text": "hi"}, "7")]
    others = [({"text": "hi", "n": 2}, 7), ({"text": "hi", "n": 1}, 8), ("hi", None), ("hi", None)]
    outcomes = [model.label_one(message, "a", id) for message, id in same + others]
    assert outcomes == [Outcome.LEARNED, Outcome.REPEATED, *[Outcome.LEARNED] * 4]
    assert model.label_one("hi", "a", 2**70) == Outcome.LEARNED
    assert model.label_one({"text": "hi"}, "a", str(2**70)) == Outcome.REPEATED


@pytest.mark.parametrize("name", ALL_MODELS)
def test_a_merged_model_remembers_both_ledgers(name):
    one, other = getattr(streamnb, name)(), getattr(streamnb, name)()
    one.label_many(MESSAGES[:2], ["a", "b"], [0, 1])
    other.label_many(MESSAGES[2:4], ["c", "a"], [2, 3])
    one.merge(other)
    assert one.label_one(MESSAGES[0], "a", 0) == Outcome.REPEATED
    assert one.label_one(MESSAGES[2], None, 2) == Outcome.RETRACTED
    assert one.class_weights == {"a": 2, "b": 1}


def test_a_person_still_outranks_after_a_merge():
    one, other = streamnb.Classifier(), streamnb.Classifier()
    one.label_one("hi", "ham", 1)
    other.label_one("hi", "spam", 1, automatic=True)
    one.merge(other)
    assert one.label_one("hi", "junk", 1, automatic=True) == Outcome.OUTRANKED


def test_the_ledger_holds_its_horizon_within_the_ceiling():
    model = streamnb.MultinomialNB(memory="1MB")
    horizon = model.ledger_horizon
    for start in range(0, 10 * horizon, horizon // 2):
        ids = range(start, start + horizon // 2)
        model.label_many(["same"] * len(ids), ["a"] * len(ids), ids)
        recent = range(max(ids.stop - horizon, 0), ids.stop)
        repeats = model.label_many(["same"] * len(recent), ["a"] * len(recent), recent)
        assert set(repeats.outcomes) == {Outcome.REPEATED}
    assert model.label_one("same", None, 0) == Outcome.UNKNOWN
    assert model.memory_used < 1e6 / 5
    assert streamnb.Classifier().ledger_horizon == 1_000_000


@pytest.mark.parametrize("options", [{"memory": "1MB"}, {"half_life": 30}])
def test_retracting_what_was_evicted_or_forgotten_leaves_no_negative_count(options):
    rng, model = random.Random(0), streamnb.Classifier(**options)
    messages, labels = [nonsense(rng, 30) for _ in range(2000)], ["a", "b"] * 1000
    model.label_many(messages, labels, range(2000))
    outcomes = model.label_many(messages[:1500], [None] * 1500, range(1500)).outcomes
    assert set(outcomes) == {Outcome.RETRACTED}
    assert streamnb.statistics.walks.all_counts(model._table.rows)[1].min() >= 0
    assert model.predict_many(messages[-20:]).tolist() == labels[-20:]


def test_watching_reports_how_well_each_new_label_was_foreseen():
    messages, labels = texts(300)
    model = streamnb.Classifier()
    before = model.predict_then_learn_many(messages, labels)[1:]
    truth = [model.classes.index(label) for label in labels[1:]]
    receipt = streamnb.Classifier().label_many(messages, labels, range(300), watch=True)
    assert receipt.chances.tolist() == before[np.arange(299), truth].tolist()
    assert receipt.hits.mean() == pytest.approx(np.mean(before.argmax(axis=1) == truth), abs=0.01)


def test_labels_as_people_type_them_join_their_class(caplog):
    model = trained("Classifier", ["a"], ["Spam"])
    assert model.respell([" spam", "HAM ", "ham", None]) == ["Spam", "HAM", "HAM", None]
    assert "' spam' is read as 'Spam'" in caplog.text
    assert streamnb.Classifier(labels=["café"]).respell(["Ｃafe\u0301"]) == ["café"]
    assert streamnb.Classifier(labels=["A", "a"]).respell(["a", "A"]) == ["a", "A"]


@pytest.mark.parametrize("name", ["sms", "abuse", "zh-reviews", "intents"])
def test_wrong_labels_corrected_later_do_little_harm(data_set, name):
    (messages, labels), (queries, truth) = split(data_set(name))
    classes, errors = sorted(set(labels)), []
    for rng in map(random.Random, range(5)):  # One draw moves the error by half a point.
        wrong, noisy = rng.sample(range(len(labels)), len(labels) // 20), list(labels)
        for id in wrong:
            noisy[id] = rng.choice([label for label in classes if label != labels[id]])
        model = streamnb.Classifier()
        model.label_many(messages, noisy, range(len(labels)))
        model.label_many([messages[id] for id in wrong], [labels[id] for id in wrong], wrong)
        errors.append(error(model, model.predict_proba_many(queries), truth))
    clean = trained("Classifier", messages, labels)
    assert np.mean(errors) - error(clean, clean.predict_proba_many(queries), truth) <= 0.75
