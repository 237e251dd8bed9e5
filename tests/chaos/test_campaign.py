"""Short campaigns. `make chaos` sets STREAMNB_CHAOS, which adds the slow ones."""

import os
from collections import Counter
from contextlib import ExitStack

import pytest

from deploy.kafka.broker import BrokerUnavailableError

from .brokers import local_cluster
from .campaign import Campaign, Plan
from .checker import compare

slow = pytest.mark.skipif(not os.environ.get("STREAMNB_CHAOS"), reason="`make chaos` runs this")


@pytest.fixture
def campaign(tmp_path):
    def run(faults, brokers=1, **options):
        with ExitStack() as running:
            try:
                cluster = running.enter_context(local_cluster(brokers))
            except BrokerUnavailableError as error:
                (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
            plan = Plan(faults, 5000 * len(faults), **{"samples": 1} | options)
            return Campaign(cluster, tmp_path, plan).run()

    return run


def test_a_short_campaign_loses_and_repeats_nothing(campaign):
    faults = ["kill", "pause", "damage", "broker"]
    assert campaign(faults, clients=("confluent", "kafka-python")).problems == []


@slow
def test_without_transactions_nothing_is_lost(campaign):
    faults = ["kill", "pause", "leave", "broker", "damage", "replace", "kill"]
    assert campaign(faults, exactly_once=False).problems == []


@slow
@pytest.mark.parametrize("exactly_once", [True, False])
def test_three_brokers_lose_a_leader_under_load(campaign, exactly_once):
    assert campaign(["broker"] * 2, brokers=3, exactly_once=exactly_once).problems == []


@slow
@pytest.mark.parametrize(
    ("broken", "found"),
    [("offsets-first", "predictions missing"), ("offsets-later", "predictions repeated")],
)
def test_the_checker_fails_when_the_commit_order_is_broken(campaign, broken, found):
    options = {"exactly_once": broken == "offsets-later", "clients": ("confluent",), "samples": 0}
    assert found in " ".join(campaign(["kill"] * 3, broken=broken, **options).problems)


def test_the_checker_names_what_is_missing_invented_or_repeated():
    answers = Counter("aac")
    assert compare("x", {"a", "b"}, answers, exactly_once=True) == [
        "1 x missing, as b",
        "1 x invented, as c",
        "1 x repeated, as a",
    ]
    assert compare("x", {"a", "c"}, answers, exactly_once=False) == []
