"""The benchmarks still run, and their measure of a steady rate is right. No speed is asserted."""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

pytest.importorskip("vowpalwabbit", reason="the bench extra is not installed")

from benchmarks.kafka.topics import Topics
from benchmarks.kafka.watch import Sample, steady_speed


def table_rows(*arguments, **variables):
    output = subprocess.check_output(
        [sys.executable, "-m", "benchmarks", *arguments, "--quick", "--data", "synthetic-short"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"STREAMNB_DATA": ""} | variables,
        text=True,
    )
    assert "seeded synthetic messages" in output
    lines = [line for line in output.splitlines() if line.startswith("| synthetic-short")]
    return [[cell.strip() for cell in line.split("|")[2:-1]] for line in lines]


def test_every_library_is_timed_and_learns():
    *speeds, errors = table_rows("library", "accuracy")
    assert {row[0] for row in speeds} == {"streamnb", "river", "scikit-learn", "VW", "VW --ngram 2"}
    ours, _, river, _, _, vw, _, _ = map(float, errors)
    assert max(ours, river, vw) < 30  # The error of always answering "ham".


def test_every_program_learns_from_its_file():
    assert [row[:2] for row in table_rows("files")] == [
        *([kind, program] for kind in ("jsonl", "csv") for program in ("streamnb", "scikit-learn")),
        ["vw", "VW --ngram 2"],
        ["jsonl", "2,000"],
        ["jsonl", "20,000"],
    ]


def test_every_kafka_program_writes_comparable_predictions(bootstrap):
    rows = table_rows("kafka", STREAMNB_TEST_BOOTSTRAP=bootstrap)
    assert [client for client, model, *_ in rows if model == "streamnb"] == [
        "confluent",
        "kafka-python",
    ]
    assert {row[1] for row in rows} == {"streamnb", "river", "scikit-learn", "VW", "no model"}


def test_a_new_topic_is_waited_for(broker):
    with closing(Topics(broker.bootstrap)) as topics, broker.late_topic() as name:
        assert topics.size(name) == 0


def test_the_http_server_is_timed(bootstrap):
    speeds, _ = table_rows("http", STREAMNB_TEST_BOOTSTRAP=bootstrap)
    median, p99, longest = map(float, speeds[:3])
    assert 0 < median <= p99 <= longest


def test_the_steady_rate_leaves_out_the_start_and_the_end():
    start = [Sample(10, 3.0, 3.0), Sample(50, 9.0, 4.0)]
    steady = [Sample(n, 10 + n / 500, 5 + n / 2000) for n in range(200, 1000, 100)]
    end = [Sample(1000, 60.0, 9.0)]
    assert steady_speed(start + steady + end) == pytest.approx((500, 2000))
    assert steady_speed(start + end) is None


def test_labels_and_feedback_are_timed_with_both_clients(bootstrap):
    rows = table_rows("feedback", STREAMNB_TEST_BOOTSTRAP=bootstrap)
    assert [topic for _, topic, _, _ in rows] == ["labeled", "feedback"] * 2
