"""A seeded run of faults against workers under load. The seed fixes data and faults, not timing."""

import json
import random
import shutil
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from typing import NamedTuple

from confluent_kafka import KafkaException
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from streamnb import Classifier
from streamnb.consumers.pipeline.warming import warm_up

from ..consumers.support import PATIENCE, Broker, unique
from .checker import Topics, check, streamnb
from .feed import Feed
from .fleet import SESSION_SECONDS, Process

FAULTS = {"kill": 8, "pause": 3, "leave": 3, "replace": 1, "damage": 3, "broker": 2}
"""How often each comes in twenty."""

_PARTITIONS = 6
_ROUND_SECONDS = 1.5
_SETTLE_SECONDS = 240


class Plan(NamedTuple):
    faults: list
    messages: int
    exactly_once: bool = True
    clients: tuple = ("confluent", "kafka-python", "confluent")
    samples: int = 10
    seed: int = 1
    broken: str | None = None


def shuffled_faults(count, seed):
    faults = (list(Counter(FAULTS).elements()) * count)[:count]
    random.Random(seed).shuffle(faults)
    return faults


class Campaign:
    def __init__(self, brokers, folder, plan):
        self._brokers, self._folder, self._plan = brokers, folder, plan
        self._random = random.Random(plan.seed)
        self._bootstrap = ",".join(each.bootstrap for each in brokers)
        self._kafka = Broker(self._bootstrap)
        self._group = unique("chaos")
        self._topics = topics = Topics(*(f"{self._group}.{job}" for job in Topics._fields))
        for topic in topics:
            self._kafka.create(topic, 1 if topic == topics.labeled else _PARTITIONS)
        options = ["--bootstrap", self._bootstrap, "--group", self._group]
        options += ["--labeled", topics.labeled, "--unlabeled", topics.unlabeled]
        options += ["--output", topics.output, "--dead-letters", topics.dead_letters]
        options += ["--route", f"spam={topics.route}", "--default-route", topics.route]
        options += ["--exactly-once"] * plan.exactly_once
        program = ["tests.chaos.broken", plan.broken] if plan.broken else ["streamnb.consumers"]
        self._workers = [
            Process(folder, f"worker-{number}", program, [*options, "--client", client])
            for number, client in enumerate(plan.clients)
        ]

    def run(self):
        warm_up(Classifier())  # Or each worker would compile the kernels, and be killed at it.
        plan, feed = self._plan, Feed(self._bootstrap, self._topics, self._plan.seed)
        with ExitStack() as running, ThreadPoolExecutor(1) as feeder:
            for worker in self._workers:
                running.callback(worker.kill)
                worker.start()
            for number, fault in enumerate(plan.faults, 1):
                victim = self._random.choice(self._workers)
                self._wait_until(lambda victim=victim: self._is_working(victim))
                if fault == "broker":
                    self._wait_until(self._can_lose_a_broker)
                self._messages_due = plan.messages * number // len(plan.faults)
                share = self._messages_due - feed.messages
                feeding = feeder.submit(feed.send, share, _ROUND_SECONDS)
                time.sleep(self._random.uniform(0.3, 0.7) * _ROUND_SECONDS)
                print(f"{number}/{len(plan.faults)}: {fault} {victim.state.name}", file=sys.stderr)
                getattr(self, f"_{fault}")(victim)
                feeding.result()
            feed.finish()
            self._wait_until(lambda: self._messages_done() == plan.messages)
            for worker in self._workers:
                self._wait_until(lambda worker=worker: self._has_saved(worker))
            for worker in self._workers:
                worker.stop()
        states = [worker.state for worker in self._workers]
        judged = {"exactly_once": plan.exactly_once, "samples": plan.samples, "seed": plan.seed}
        verdict = check(self._bootstrap, self._topics, states, self._folder, **judged)
        assert verdict.figures["messages"] == plan.messages, "the broker lost input"
        return verdict

    def _kill(self, victim):
        victim.kill()
        victim.start()

    def _pause(self, victim):
        """Past the session timeout, and sometimes past the transaction timeout too."""
        victim.signal(signal.SIGSTOP)
        time.sleep(SESSION_SECONDS + self._random.uniform(1, 4))
        victim.signal(signal.SIGCONT)

    def _leave(self, victim):
        victim.stop()
        victim.start()

    def _replace(self, victim):
        """The machine is lost, and a new worker joins with an empty folder."""
        victim.kill()
        shutil.rmtree(victim.state)
        victim.start()

    def _damage(self, victim):
        def checkpoints():
            return sorted(victim.state.glob("checkpoint-*.snb"))

        self._wait_until(lambda: len(checkpoints()) > 1)
        victim.kill()
        data = bytearray((newest := checkpoints()[-1]).read_bytes())
        place = self._random.randrange(len(data))
        if self._random.random() < 0.5:
            data[place] ^= 1
        else:
            del data[place:]
        newest.write_bytes(data)
        victim.start()

    def _broker(self, _):
        """Kills the leader of a partition in use. A cluster must finish the round without it."""
        topic = self._random.choice(self._topics[:3])

        def partition():
            return self._kafka.admin.list_topics(topic, PATIENCE).topics[topic].partitions[0]

        leader = partition().leader
        if len(self._brokers) == 1 and self._plan.exactly_once:
            # Killed, a lone node can leave transactions hanging. See docs/guarantees.md.
            self._brokers[0].process.terminate()
            self._brokers[0].process.wait(PATIENCE)
        self._brokers[leader - 1].kill()
        if len(self._brokers) > 1:
            self._wait_until(lambda: partition().leader not in (leader, -1))
            self._wait_until(lambda: self._messages_done() == self._messages_due)
        self._brokers[leader - 1].start()

    def _can_lose_a_broker(self):
        """Every replica is in sync, and no worker is starting, when an outage would end it."""
        topics = self._kafka.admin.list_topics(timeout=PATIENCE).topics.values()
        in_sync = {len(each.isrs) for topic in topics for each in topic.partitions.values()}
        return in_sync == {len(self._brokers)} and all(w.has_caught_up for w in self._workers)

    def _is_working(self, worker):
        if not worker.has_caught_up:
            return False
        with self._group_admin() as admin:
            members = admin.describe_groups([self._group])[self._group]["members"]
        working = [each["group_instance_id"] for each in members if each["member_assignment"]]
        return worker.member_name in working

    def _messages_done(self):
        with self._group_admin() as admin:
            committed = admin.list_group_offsets(self._group)[self._group].items()
        return sum(at.offset for each, at in committed if each.topic == self._topics.unlabeled)

    def _group_admin(self):
        """librdkafka's can abort the process when it asks about a group in an outage."""
        return KafkaAdminClient(bootstrap_servers=self._bootstrap, request_timeout_ms=5000)

    def _has_saved(self, worker):
        if not worker.has_caught_up:
            return False
        saved = json.loads(streamnb("inspect", "--state", worker.state, "--json"))
        return saved["position"] == f"0:{self._kafka.end(self._topics.labeled)}"

    def _wait_until(self, condition):
        deadline = time.monotonic() + _SETTLE_SECONDS
        while time.monotonic() < deadline:
            for worker in self._workers:
                worker.check_alive()
            with suppress(KafkaException, KafkaError):  # A broker is still coming back.
                if condition():
                    return
            time.sleep(0.2)
        with suppress(KafkaError), self._group_admin() as admin:
            print(admin.describe_groups([self._group]), file=sys.stderr)
        for worker in self._workers:
            worker.signal(signal.SIGABRT)  # Writes its stacks to its log.
        time.sleep(1)
        raise AssertionError(f"the workers have stalled; their logs are in {self._folder}")
