import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import streamnb
from streamnb import LossTable

from .samples import trained

LOSSES = {"allow": {"spam": 1}, "review": {"spam": 0.2, "ham": 0.2}, "block": {"ham": 10}}


@given(st.integers(0, 1000))
def test_the_action_has_the_least_risk(seed):
    rng = np.random.default_rng(seed)
    losses = {action: dict(enumerate(rng.random(3))) for action in "wxyz"}
    chances = dict(enumerate(rng.dirichlet(np.ones(3))))
    risks = {a: sum(row[k] * chances[k] for k in chances) for a, row in losses.items()}
    assert LossTable(losses).risks(chances) == pytest.approx(risks)
    assert LossTable(losses).decide(chances) == min(risks, key=risks.get)


def test_a_class_that_the_table_lacks_gets_no_action(caplog):
    assert LossTable(LOSSES).decide({"spam": 0.01, "ham": 0.01, "phishing": 0.98}) is None
    assert "'phishing'" in caplog.text
    assert LossTable(LOSSES | {"review": {"*": 0.2}}).decide({"phishing": 1}) is None
    assert LossTable({"allow": {"*": 1}, "review": {"*": 0.2}}).decide({"phishing": 1}) == "review"


def test_classes_match_in_any_letter_case_or_unicode_form():
    assert LossTable(LOSSES).decide({"ｓｐａｍ": 0.999, "ham": 0.001}) == "block"
    assert LossTable(LOSSES).decide({"Spam": 0.999, "HAM": 0.001}) == "block"


def test_nothing_is_decided_until_the_model_is_ready():
    model = trained("Classifier", ["win cash"] * 5, ["spam"] * 5)
    assert model.decide_one("win cash", LossTable(LOSSES)) is None
    model.learn_many(["see you"] * 5, ["ham"] * 5)
    assert model.decide_one("see you", LossTable(LOSSES)) == "allow"
    assert model.decide_one("unheard", LossTable(LOSSES)) is None


@pytest.mark.parametrize("losses", [{}, {"a": 1}, {"a": {"x": "high"}}, {"a": {"x": np.nan}}, []])
def test_a_malformed_table_is_refused(losses):
    with pytest.raises(streamnb.SettingsError, match="each action"):
        LossTable(losses)


def test_evidence_is_readable_and_points_into_the_text():
    spam = {"text": "免费 prizes at x@win.example", "links": 3, "country": "NZ"}
    model = trained("Classifier", [spam, {"text": "lunch", "links": 0}], ["spam", "ham"])
    message = spam | {"text": "Lunch? 免費 ＰＲＩＺＥＳ y@win.example"}
    evidence = model.explain_one(message)["evidence"]
    signs = {item["feature"]: np.sign(item["contribution"]) for item in evidence}
    for feature in ("免費", "ＰＲＩＺＥＳ", "win.example", "links=3", "country=NZ"):
        assert signs[feature] == 1
    assert signs["Lunch"] == -1
    for item in evidence:
        assert "span" not in item or message["text"][slice(*item["span"])] == item["feature"]
