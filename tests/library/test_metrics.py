import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics as expected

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
