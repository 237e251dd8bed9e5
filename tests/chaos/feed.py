"""Seeded messages and labels, sent at an even pace while faults happen."""

import json
import random
import time

from confluent_kafka import Producer

_MESSAGES_PER_LABEL = 10
_BAD_SHARE = 0.001
_STEPS = 50


class Feed:
    def __init__(self, bootstrap, topics, seed):
        settings = {"enable.idempotence": True, "reconnect.backoff.max.ms": 500, "log_level": 0}
        self._producer = Producer(
            {"bootstrap.servers": bootstrap, "queue.buffering.max.messages": 0, **settings}
        )
        self._topics = topics
        self._random = random.Random(seed)
        self._failures = []
        self.messages = self.labels = 0

    def send(self, count, seconds):
        started, first = time.monotonic(), self.messages
        for step in range(1, _STEPS + 1):
            while self.messages < first + count * step // _STEPS:
                self._write(self._topics.unlabeled, f"m{self.messages}")
                self.messages += 1
                if self.messages % _MESSAGES_PER_LABEL == 0:
                    self._write(self._topics.labeled, f"l{self.labels}")
                    self.labels += 1
            self._producer.poll(0)
            time.sleep(max(0, started + seconds * step / _STEPS - time.monotonic()))

    def finish(self):
        assert self._producer.flush(300) == 0
        assert not self._failures, self._failures[0]
        del self._producer

    def _write(self, topic, key):
        spam = self._random.random() < 0.3
        words = self._random.choices(range(1200 * spam, 2000 + 1200 * spam), k=8)
        record = {"id": key, "text": " ".join(f"w{word}" for word in words)}
        if topic == self._topics.labeled:
            record["label"] = "spam" if spam else "ham"
        value = "broken" if self._random.random() < _BAD_SHARE else json.dumps(record)
        self._producer.produce(topic, value, key, on_delivery=self._note)

    def _note(self, error, _):
        if error:
            self._failures.append(error)
