import random

import pytest

from streamnb import SettingsError
from streamnb.asking import Asker


@pytest.mark.parametrize("share", [0.1, 0.2, 0.7, 1])
def test_it_asks_about_its_share_and_prefers_the_unsure(share):
    generator, asker = random.Random(0), Asker(share)
    doubts = [0.5 * generator.random() ** 8 for _ in range(20_000)]
    asked = [doubt for doubt in doubts if asker.ask(1 - doubt, doubt)]
    assert len(asked) / len(doubts) == pytest.approx(share, rel=0.1)
    assert sum(asked) / sum(doubts) >= min(0.95, 3 * share)


def test_a_long_certain_run_is_not_paid_back():
    asker = Asker()
    assert not any(asker.ask(1.0, 0.0) for _ in range(20_000))
    assert sum(asker.ask(0.9, 0.1) for _ in range(1000)) < 400


@pytest.mark.parametrize("share", [0, 1.5, float("nan")])
def test_an_impossible_share_is_refused(share):
    with pytest.raises(SettingsError):
        Asker(share)
