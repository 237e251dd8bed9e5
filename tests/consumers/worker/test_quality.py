import json
import logging
import math
import random
import re

import numpy as np
import pytest
from river.drift import ADWIN

import streamnb
from streamnb.consumers.kafka.interface import Batch
from streamnb.consumers.kafka.memory import MemoryCluster
from streamnb.consumers.pipeline.predicting import Prediction
from streamnb.consumers.pipeline.teaching import Lesson, teach
from streamnb.consumers.records import Example, Fields
from streamnb.consumers.worker.answering.review import Reviewer
from streamnb.consumers.worker.counts import Counts
from streamnb.consumers.worker.decoding import BatchDecoder
from streamnb.consumers.worker.learning.quality import QualityWatch
from streamnb.consumers.worker.timer import Allowance
from streamnb.models.correctable import Receipt

from .rig import encoded, examples


def shuffled(records):
    generator = random.Random(0)
    return [each | {"label": generator.choice(["ham", "spam"])} for each in records]


def test_an_alarm_comes_when_the_error_rises_and_not_when_it_falls(caplog):
    model, counts = streamnb.Classifier(), Counts()
    watch = QualityWatch(counts)

    def learn(records):
        watch.note(teach(model, [Example(**each) for each in records], watch=True))

    learn(examples(4000))
    steady = counts.recent_error
    assert (counts.drift_alarms, 0 <= steady < 0.05) == (0, True)
    learn(shuffled(examples(1000, 4000)))
    alarms = counts.drift_alarms
    assert alarms >= 1
    assert counts.recent_error > 0.4
    assert "Drift: the error on new labels rose" in caplog.text
    learn(examples(5000, 5000))
    assert (counts.drift_alarms, counts.recent_error < 0.1) == (alarms, True)
    assert sum(model.class_weights.values()) == 10_000


def test_an_alarm_tells_the_size_of_a_small_rise_after_a_long_calm(caplog):
    hits = np.concatenate([np.arange(100_000) % 10 > 0, np.arange(20_000) % 8 > 0])
    watch = QualityWatch(Counts())
    for part in np.split(hits, 400):
        watch.note(Lesson([], [Receipt(np.zeros(0, int), np.ones(len(part)), part)]))
    before, now = re.search(r"from (\S+)%, and is (\S+)%", caplog.text).groups()
    assert (float(before), float(now)) == (pytest.approx(10, abs=0.3), 12.5)


@pytest.mark.parametrize("seed", range(3))
def test_alarms_are_those_of_asking_the_detector_before_each_label(caplog, seed):
    generator = np.random.default_rng(seed)
    hits = generator.random(30_000) > np.repeat(generator.uniform(0, 0.6, 20), 1500)
    detector, rises = ADWIN(), []
    for hit in hits:
        before = detector.estimation
        detector.update(float(not hit))
        if detector.drift_detected and detector.estimation > before:
            rises.append(pytest.approx(100 * before, abs=0.051))
    watch = QualityWatch(Counts())
    for part in np.split(hits, np.sort(generator.integers(len(hits), size=50))):
        watch.note(Lesson([], [Receipt(np.zeros(0, int), np.ones(len(part)), part)]))
    assert len(rises) > 3
    assert list(map(float, re.findall(r"from (\S+)%", caplog.text))) == rises


def test_recent_figures_are_those_of_predicting_and_then_learning(caplog):
    caplog.set_level(logging.INFO, "streamnb")
    records, twin, counts = examples(1200), streamnb.Classifier(), Counts()
    seen = []
    for each in records:
        seen.append(twin.predict_proba_one(each["text"]).get(each["label"]))
        twin.learn_one(each["text"], each["label"])
    twice = [Example(**each) for each in records * 2]
    QualityWatch(counts).note(teach(streamnb.Classifier(), twice, watch=True))
    assert counts.recent_error == pytest.approx(sum(p < 0.5 for p in seen[-1000:]) / 1000)
    assert counts.recent_log_loss == pytest.approx(-sum(map(math.log, seen[-1000:])) / 1000)
    assert "1,200 repeated" in caplog.text


def test_review_takes_the_least_sure_at_its_rate():
    cluster, now = MemoryCluster(), [0]
    cluster.create_topic("review", 1, {})
    decoder = BatchDecoder(Fields(), labeled=False)
    allowance = Allowance(3, 60, lambda: now[0])
    reviewer = Reviewer("review", allowance, decoder, cluster.producer(), 1000, Counts())

    def offer(seconds, *unsure, text="hello"):
        now[0], chances = seconds, [0.999] * 50 + list(unsure) + [0.999] * 50
        batch = Batch("in", values=encoded([{"text": text}] * len(chances)))
        predictions = [
            Prediction(p, "ok", "a", p, {"a": p, "b": 1 - p}, "model", "in:0:0") for p in chances
        ]
        log = cluster.logs["review"][0]
        before = len(log)
        reviewer.send(batch, range(len(chances)), predictions)
        return [json.loads(each.value)["id"] for each in log[before:]]

    assert offer(0, 0.8, 0.6, 0.9, 0.5, 0.7) == [0.5, 0.6, 0.7]
    assert offer(5, 0.55) == offer(10, 0.75) == []
    assert offer(21, 0.65) == [0.55]
    assert len(offer(10_000, *[0.5] * 20)) == 3
    assert offer(20_000, 0.51, text="x" * 1000) == [0.5]
