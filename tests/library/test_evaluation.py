import random

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import streamnb
from streamnb.asking import Asker
from streamnb.evaluation import Evaluation

WORDS = {
    "ham": "lunch noon meet home the a",
    "spam": "prize win cash now the a",
    "news": "vote the",
}


def stream(count, seed=0, noise=0.15):
    rng = random.Random(seed)
    topics = rng.choices(list(WORDS), k=count)
    messages = [
        " ".join([*rng.choices(WORDS[t].split(), k=3), f"n{n}"]) for n, t in enumerate(topics)
    ]
    return messages, [rng.choice(list(WORDS)) if rng.random() < noise else t for t in topics]


def by_hand(messages, labels, delay=0, reveal=1.0, uncertain=False):
    """The model, and for each message its verdict and the explanation of its label."""
    model, rng, asker = streamnb.Classifier(), random.Random(0), Asker(reveal)
    revealed, verdicts, reasons = [], [], []
    for number, (message, label) in enumerate(zip(messages, labels, strict=True)):
        chances = model.predict_proba_one(message)
        verdicts.append(
            max(filter(chances.get, dict.fromkeys(labels)), key=chances.get, default=None)
        )
        reasons.append(model.explain_one(message, label, 8) if label in chances else None)
        if uncertain and len(chances) < 2:
            revealed.append(number % round(1 / reveal) == 0)
        elif uncertain:
            revealed.append(asker.ask(*sorted(chances.values())[::-1][:2]))
        else:
            revealed.append(rng.random() < reveal)
        if number >= delay and revealed[number - delay]:
            model.learn_one(messages[number - delay], labels[number - delay])
    return model, verdicts, reasons


@settings(max_examples=20)
@given(
    st.integers(0, 100),
    st.sampled_from([0, 1, 30]),
    st.sampled_from([(1.0, False), (1.0, False), (0.5, False), (0.3, True)]),
    st.sampled_from([7, 50, 120]),
)
def test_any_batches_give_what_a_plain_loop_gives(seed, delay, revealing, size):
    (messages, labels), (reveal, uncertain) = stream(120, seed), revealing
    model = streamnb.Classifier()
    evaluation = Evaluation(model, delay=delay, reveal=reveal, uncertain=uncertain, mistakes=4)
    for start in range(0, 120, size):
        evaluation.add(messages[start : start + size], labels[start : start + size])
    twin, verdicts, reasons = by_hand(messages, labels, delay, reveal, uncertain)
    wrong = [n for n in range(120) if verdicts[n] != labels[n]]
    assert model.digest() == twin.digest()
    assert evaluation.summary()["accuracy"] == pytest.approx(1 - len(wrong) / 120)
    assert evaluation.summary()["labels_learned"] == sum(twin.class_weights.values())
    worst = sorted(filter(reasons.__getitem__, wrong), key=lambda n: reasons[n]["probability"])[:4]
    found = evaluation.entrants["Classifier"].mistakes.worst
    assert [(m.number - 1, m.why) for m in found] == [(n, reasons[n]) for n in worst]


def test_a_test_set_is_scored_alone_and_never_learned():
    (messages, labels), (unseen, truth) = stream(100), stream(60, seed=1)
    model, twin = streamnb.Classifier(), streamnb.Classifier()
    evaluation = Evaluation(model, delay=10, mistakes=2)
    evaluation.add(messages, labels)
    evaluation.test(unseen, truth)
    twin.learn_many(messages, labels)
    summary = evaluation.summary()
    assert model.digest() == twin.digest()
    assert (summary["examples"], summary["labels_learned"]) == (60, 100)
    assert summary["accuracy"] == (twin.predict_many(unseen) == truth).mean()
    worst = evaluation.entrants["Classifier"].mistakes.worst[0]
    assert worst.why == twin.explain_one(unseen[worst.number - 1], worst.label, 8)
    with pytest.raises(streamnb.SettingsError, match="test has begun"):
        evaluation.add(messages, labels)


def test_a_stream_added_twice_does_not_score_better_unnoticed():
    messages, labels = stream(80)
    once, with_ids, without = (Evaluation(streamnb.Classifier()) for _ in range(3))
    once.add(messages, labels)
    with_ids.add(messages * 2, labels + labels[:-1] + [None], ids=[*range(80)] * 2)
    without.add(messages * 2, labels * 2)
    assert with_ids.summary() == once.summary() | {"left_out": {"same_id": 79, "retractions": 1}}
    assert without.summary()["repeated_messages"] == 80
    assert without.summary()["accuracy"] > once.summary()["accuracy"]
    assert without.summary()["accuracy_without_repeats"] == once.summary()["accuracy"]


def test_a_test_set_that_leaks_is_scored_and_flagged():
    messages, labels = stream(40)
    evaluation = Evaluation(streamnb.Classifier())
    evaluation.add(messages[:30], labels[:30], ids=range(30))
    evaluation.test(messages[20:], labels[20:], ids=range(20, 40))
    assert (evaluation.summary()["examples"], evaluation.summary()["repeated_messages"]) == (20, 10)


def test_weights_shape_the_model_and_each_example_counts_once():
    model = streamnb.Classifier()
    evaluation = Evaluation(model)
    evaluation.add(pd.DataFrame({"text": ["a", "b", "c"]}), pd.Series([1, "1", 0]), [2, 3, 0])
    assert model.class_weights == {1: 5}
    assert evaluation.summary()["accuracy"] == pytest.approx(1 / 3)


def test_what_one_model_refuses_no_model_learns():
    models = {"any": streamnb.Classifier(), "counts": streamnb.MultinomialNB(labels=["a", "b"])}
    evaluation = Evaluation(models, delay=5)
    for message, label in [({"size": -1}, "a"), ("fine", "c")]:
        with pytest.raises(streamnb.InputError):
            evaluation.add(["first", message], ["a", label], ids=[1, 2])
    evaluation.add(["first"], ["a"], ids=[1])
    assert [s["examples"] for s in evaluation.summary()["models"].values()] == [1, 1]


@pytest.mark.parametrize("name", ["sms", "mail", "abuse"])
def test_the_most_uncertain_fifth_of_the_labels_is_nearly_as_good_as_all(data_set, name):
    messages, labels = data_set(name)
    every = Evaluation(streamnb.Classifier())
    fifth = Evaluation(streamnb.Classifier(), reveal=0.2, uncertain=True)
    every.add(messages, labels)
    fifth.add(messages, labels)
    assert fifth.summary()["labels_learned"] <= 0.205 * len(labels)
    assert fifth.summary()["accuracy"] >= every.summary()["accuracy"] - 0.005
