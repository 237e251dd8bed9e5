"""Judges a campaign by its topics and state folders alone.

It imports nothing from streamnb: it reads with its own client, and replays by the command line.
"""

import json
import random
import subprocess
import sys
import uuid
from collections import Counter
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import Consumer, KafkaError, TopicPartition

_PATIENCE = 120


class Topics(NamedTuple):
    labeled: str
    unlabeled: str
    output: str
    route: str
    dead_letters: str


class Verdict(NamedTuple):
    figures: dict
    problems: list


def streamnb(*arguments):
    command = [sys.executable, "-m", "streamnb.consumers", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def committed_records(bootstrap, topic):
    """Each record's origin, key and value, once no transaction is open on the topic."""
    settings = {"bootstrap.servers": bootstrap, "group.id": "checker", "log_level": 0}
    reading = {"enable.auto.commit": False, "enable.partition.eof": True}
    with closing(Consumer({**settings, "isolation.level": "read_uncommitted"})) as raw:
        partitions = raw.list_topics(topic, _PATIENCE).topics[topic].partitions
        starts = [TopicPartition(topic, partition, 0) for partition in partitions]
        ends = {each.partition: raw.get_watermark_offsets(each, _PATIENCE)[1] for each in starts}
    with closing(Consumer({**settings, **reading, "fetch.queue.backoff.ms": 10})) as consumer:
        consumer.assign(starts)
        while ends:
            message = consumer.poll(_PATIENCE)
            assert message is not None, f"a transaction on {topic} never ended"
            if not message.error():
                origin = f"{topic}:{message.partition()}:{message.offset()}"
                yield origin, message.key(), message.value()
                continue
            at_end = message.error().code() == KafkaError._PARTITION_EOF
            if at_end and message.offset() >= ends.get(message.partition(), 0):
                ends.pop(message.partition(), None)


def compare(what, wanted, found, *, exactly_once):
    """The problems in a Counter of answers, given the set that should each have one."""
    wrong = {
        "missing": wanted - found.keys(),
        "invented": found.keys() - wanted,
        "repeated": [each for each, count in found.items() if count > 1 and exactly_once],
    }
    return [f"{len(some):,} {what} {how}, as {min(some)}" for how, some in wrong.items() if some]


def check(bootstrap, topics, states, scratch, *, exactly_once, samples, seed):
    good, bad = {}, set()
    for origin, key, value in committed_records(bootstrap, topics.unlabeled):
        if value == b"broken":
            bad.add(origin)
        else:
            good[origin] = key
    labels = {origin: value for origin, _, value in committed_records(bootstrap, topics.labeled)}
    bad_labels = {origin for origin, value in labels.items() if value == b"broken"}

    chosen = set(random.Random(seed).sample(sorted(good), samples))
    predicted, sample, misplaced = Counter(), [], 0
    for _, key, value in committed_records(bootstrap, topics.output):
        prediction = json.loads(value)
        predicted[prediction["origin"]] += 1
        misplaced += not key == prediction["id"].encode() == good.get(prediction["origin"])
        sample += [prediction] if prediction["origin"] in chosen else []
    routed = Counter(key for _, key, _ in committed_records(bootstrap, topics.route))
    letters = [json.loads(each[2]) for each in committed_records(bootstrap, topics.dead_letters)]
    on_labels = Counter(each["origin"] for each in letters if each["origin"] in labels)
    on_messages = Counter(each["origin"] for each in letters if each["origin"] not in labels)

    problems = [f"{misplaced:,} predictions under the wrong key or id"] if misplaced else []
    problems += compare("predictions", good.keys(), predicted, exactly_once=exactly_once)
    problems += compare("routed messages", {*good.values()}, routed, exactly_once=exactly_once)
    problems += compare("dead letters", bad, on_messages, exactly_once=exactly_once)
    problems += compare("dead letters of labels", bad_labels, on_labels, exactly_once=False)
    replay = ["replay", "--bootstrap", bootstrap, "--labeled", topics.labeled]
    if states:
        problems += _check_models(replay, states, scratch, len(labels) - len(bad_labels))
    problems += [
        f"{each} is not reproduced"
        for each in sample
        if _score_again(bootstrap, replay, topics, scratch, each) != [each]
    ]
    figures = {
        "messages": len(good) + len(bad),
        "predictions": predicted.total(),
        "repeated predictions": predicted.total() - len(predicted),
        "bad messages": len(bad),
        "labels": len(labels),
        "bad labels": len(bad_labels),
        "letters for bad labels": on_labels.total(),
        "models compared with a replay": len(states),
        "predictions replayed": len(sample),
    }
    return Verdict(figures, problems)


def _check_models(replay, states, scratch, labels):
    def inspect(state):
        found = json.loads(streamnb("inspect", "--state", state, "--json"))
        return found["model"], found["digest"], sum(found["classes"].values())

    streamnb(*replay, "--state", scratch / "clean")
    clean = inspect(scratch / "clean")
    problems = [] if clean[2] == labels else [f"a replay counts {clean[2]} of {labels} labels"]
    return problems + [f"{each} differs from a replay" for each in states if inspect(each) != clean]


def _score_again(bootstrap, replay, topics, scratch, prediction):
    _, partition, offset = prediction["origin"].split(":")
    name = f"again-{uuid.uuid4().hex}"
    streamnb(
        *(*replay, "--state", scratch / name, "--to", prediction["model"]),
        *("--unlabeled", topics.unlabeled, "--output", name),
        *("--from", f"{partition}:{offset}", "--until", f"{partition}:{int(offset) + 1}"),
    )
    return [json.loads(value) for _, _, value in committed_records(bootstrap, name)]
