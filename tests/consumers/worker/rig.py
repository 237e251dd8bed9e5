"""A worker's topics and folder on a real broker, and ways to run it there."""

import json
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from streamnb.consumers.cli import main
from streamnb.consumers.kafka import connect
from streamnb.consumers.worker.loop import Worker
from streamnb.consumers.worker.settings import WorkerSettings
from streamnb.storage.folder import read_checkpoint

from ..support import PATIENCE, unique, wait_until

# A session longer than any test waits, so that none can pass by sitting one out.
PROPERTIES = {"session.timeout.ms": "200000", "heartbeat.interval.ms": "100"}
DOCS = Path(__file__).parents[3] / "docs"


def manual_example(page, language):
    return (DOCS / page).read_text("utf-8").split(f"```{language}\n")[1].split("```")[0]


def examples(count, start=0):
    """Seeded records of two classes whose words overlap."""
    records = []
    for number in range(start, start + count):
        generator, spam = random.Random(number), number % 3 == 0
        words = [f"w{generator.randrange(200) + 120 * spam}" for _ in range(8)]
        label = "spam" if spam else "ham"
        records.append({"id": f"m{number}", "text": " ".join(words), "label": label})
    return records


def encoded(records):
    return [json.dumps(record).encode() for record in records]


class Rig:
    def __init__(self, broker, client, folder):
        self.broker, self.client, self.folder = broker, client, folder
        self.state = folder / "state"
        self.labeled = broker.create(unique("labeled"))
        self.unlabeled = broker.create(unique("unlabeled"))
        self.output = unique("output")
        self._processes = []

    def label(self, records, **options):
        self.broker.write(self.labeled, encoded(records), **options)

    def ask(self, records, **options):
        self.broker.write(self.unlabeled, encoded(records), **options)

    def file(self, name, records):
        path = self.folder / name
        path.write_bytes(b"\n".join(encoded(records)))
        return str(path)

    def predictions(self):
        return [json.loads(each.value()) for each in self.broker.read(self.output)]

    def dead_letters(self):
        return [
            json.loads(each.value()) for each in self.broker.read(f"{self.output}.dead-letters")
        ]

    def saved(self):
        return read_checkpoint(self.state)

    def labels_saved(self):
        return sum(self.saved().model.class_weights.values())

    def kafka_options(self):
        properties = [f"-X{name}={value}" for name, value in PROPERTIES.items()]
        return ["--bootstrap", self.broker.bootstrap, "--client", self.client, *properties]

    def command(self, *options):
        topics = ["--labeled", self.labeled, "--unlabeled", self.unlabeled, "--output", self.output]
        return ["run", *self.kafka_options(), *topics, "--state", *map(str, [self.state, *options])]

    def catch_up(self, *options):
        """The exit status of `run --until-caught-up`."""
        return main(self.command("--until-caught-up", *options))

    def spawn(self, *options):
        command = [sys.executable, "-m", "streamnb.consumers", *self.command(*options)]
        self._processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return self._processes[-1]

    @contextmanager
    def running(self, properties=PROPERTIES, **settings):
        """A caught-up worker in a thread, and a `wait_until` that raises the worker's errors."""
        topics = {"labeled": self.labeled, "unlabeled": self.unlabeled, "output": self.output}
        with (
            closing(connect(self.broker.bootstrap, self.client, properties)) as cluster,
            ThreadPoolExecutor() as pool,
        ):
            worker = Worker(cluster, WorkerSettings(**{**topics, "state": self.state, **settings}))
            outcome = pool.submit(worker.run)

            def until(condition):
                wait_until(lambda: (outcome.done() and outcome.result()) or condition())

            try:
                until(worker.caught_up.is_set)
                yield worker, until
            finally:
                worker.stop()
                outcome.result(PATIENCE)

    def close(self):
        for process in self._processes:
            process.kill()
            process.communicate()
