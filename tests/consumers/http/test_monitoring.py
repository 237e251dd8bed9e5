from functools import partial

import numpy as np

from streamnb.consumers.http.monitoring import uncertain
from streamnb.consumers.http.monitoring.tally import Tally
from streamnb.consumers.records import Record
from streamnb.consumers.worker.timer import Allowance
from streamnb.models.base import Scores

from .client import LABELS


def scores(classes, chances, known=1):
    return Scores(classes, np.array(chances), np.full(len(chances), known))


def test_the_tally_keeps_each_count_under_its_class_while_classes_change():
    tally = Tally()
    for source in ("kafka", "kafka", "http"):
        tally.add(source, scores(["a", "b"], [[0.9, 0.1]]), True)
    tally.add("kafka", scores(["b", "c"], [[0.9, 0.1]]), True)
    tally.add("kafka", scores(["b", "c", "d"], [[0.1, 0.1, 0.8]], known=0), True)
    wanted = {("kafka", "ok", "a"): 2, ("http", "ok", "a"): 1, ("kafka", "ok", "b"): 1}
    assert tally.counts() == tally.counts() == wanted | {("kafka", "no_evidence", "d"): 1}


def test_a_flood_of_messages_is_only_sampled_for_the_list(monkeypatch):
    now = [0]
    monkeypatch.setattr(uncertain, "Allowance", partial(Allowance, clock=lambda: now[0]))
    listed, count = uncertain.Uncertain(), uncertain.SEARCHED_PER_SECOND
    listed.offer([Record(1, "sure")] * count, [], scores([0, 1], [[1, 0]] * count), True)
    for now[0], length in ((0, 0), (1, 1)):
        listed.offer([Record(2, "unsure")], [], scores([0, 1], [[0.5, 0.5]]), True)
        assert len(listed.summaries()) == length


def test_the_status_follows_the_model(serve):
    client = serve()
    assert client.get("/status").json["model"]["classes"] == []
    client.post("/labels", LABELS)
    assert sorted(client.get("/status").json["model"]["classes"]) == ["ham", "spam"]
