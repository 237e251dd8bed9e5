import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics as expected

from streamnb import LossTable
from streamnb.evaluation.curve import STRETCHES, LearningCurve
from streamnb.evaluation.metrics import Metrics


@settings(max_examples=20)
@given(st.integers(0, 1000), st.sampled_from([2, 5]))
def test_running_metrics_match_scikit_learn(seed, classes):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(classes), 400)
    truth, verdicts = np.array([rng.choice(classes, p=row) for row in chances]), chances.argmax(1)
    metrics = Metrics()
    for part in np.split(np.arange(400), [7, 250]):
        metrics.add(list(range(classes)), chances[part], truth[part].tolist())
    summary, confidence = metrics.summary(), chances.max(axis=1)
    bins = (confidence * 15).astype(int)
    gaps = [abs((confidence - (truth == verdicts))[bins == n].sum()) for n in range(15)]
    assert summary["ece"] == pytest.approx(sum(gaps) / 400)
    assert summary["accuracy"] == pytest.approx(expected.accuracy_score(truth, verdicts))
    assert summary["macro_f1"] == pytest.approx(expected.f1_score(truth, verdicts, average="macro"))
    assert summary["log_loss"] == pytest.approx(expected.log_loss(truth, chances))
    if classes == 2:
        area = expected.roc_auc_score(truth, chances[:, 1])
        assert summary["roc_auc"] == pytest.approx(area, abs=1e-3)
    precision, recall, f1, counts = expected.precision_recall_fscore_support(truth, verdicts)
    for n in range(classes):
        row = {"examples": counts[n], "precision": precision[n], "recall": recall[n], "f1": f1[n]}
        assert summary["classes"][str(n)] == pytest.approx(row)
    assert (metrics.confusion == expected.confusion_matrix(truth, verdicts)).all()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("sureness", [0.1, 1, 8, 200])
def test_ranking_matches_scikit_learn_however_sure_the_model_is(classes, sureness):
    rng = np.random.default_rng(0)
    truth = rng.integers(classes, size=20_000)
    chances = softmax(
        sureness * (rng.normal(size=(20_000, classes)) + 3 * np.eye(classes)[truth]), 1
    )
    metrics = Metrics(positive="1")
    for part in np.split(np.arange(20_000), [1, 9000]):
        metrics.add(list(range(classes)), chances[part], truth[part].tolist())
    summary = metrics.summary()
    rates, recalls, _ = expected.roc_curve(truth == 1, chances[:, 1], drop_intermediate=False)
    assert summary["roc_auc"] == pytest.approx(expected.auc(rates, recalls), abs=1e-4)
    for rate, recall in summary["recall_at_fpr"].items():
        assert recall == pytest.approx(recalls[rates <= float(rate)].max(), abs=1e-3)
        flagged = chances[:, 1] >= (summary["threshold_at_fpr"][rate] or np.inf)
        assert flagged[truth == 1].mean() == recall
        assert flagged[truth != 1].mean() <= float(rate)


@pytest.mark.parametrize(
    ("labels", "asked", "positive"),
    [
        (["ham", "Spam", "Spam"], None, "Spam"),
        (["rare", "usual", "usual"], None, "rare"),
        ([True, True, False], None, "true"),
        (["ham", "spam", "spam"], "HAM", "ham"),
        (["a", "b", "spam"], None, None),
        (["a", "b", "c"], "c", "c"),
    ],
)
def test_the_positive_class(labels, asked, positive):
    metrics = Metrics(asked)
    for label in labels:
        metrics.add([label], np.ones((1, 1)), [label])
    assert metrics.summary().get("positive") == positive
    assert metrics.summary().get("roc_auc") == (1 if positive else None)


def test_mean_loss_by_hand():
    losses = LossTable({"allow": {"spam": 1}, "review": {"*": 0.2}, "block": {"ham": 10}})
    metrics = Metrics(losses=losses)
    chances = np.array([[0, 0], [0.9, 0.1], [0.1, 0.9], [0.01, 0.99], [0.01, 0.99]])
    metrics.add(["ham", "spam"], chances, ["ham", "spam", "spam", "ham", "spam"])
    assert metrics.summary()["mean_loss"] == pytest.approx((1 + 0.2 + 10 + 0) / 4)
    assert metrics.summary()["actions"] == {"allow": 1, "review": 1, "block": 2}


@given(st.lists(st.integers(1, 700), min_size=1, max_size=8))
def test_the_learning_curve_is_exact_at_few_points(sizes):
    wrong, curve = np.random.default_rng(0).random(sum(sizes)) < 0.3, LearningCurve()
    for part in np.split(wrong, np.cumsum(sizes)[:-1]):
        curve.add(part)
    ends, errors = curve.points()
    assert min(len(wrong), STRETCHES // 2) <= len(ends) <= STRETCHES
    assert ends[-1] == len(wrong)
    assert (errors == wrong.cumsum()[ends - 1]).all()


def test_ten_thousand_classes_take_little_memory():
    tracemalloc.start()
    metrics = Metrics()
    for start in range(0, 10_000, 100):
        labels = list(range(start, start + 100))
        metrics.add(labels, np.eye(100), labels)
    summary, peak = metrics.summary(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (summary["macro_f1"], len(summary["classes"])) == (1, 10_000)
    assert peak < 60e6
