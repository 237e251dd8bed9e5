"""A plain HTTP client, and ways to start the servers that it talks to."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from prometheus_client.parser import text_string_to_metric_families

from streamnb.consumers.demo.stage import bundled_messages
from streamnb.consumers.http.backends.topics import serving_worker
from streamnb.consumers.http.settings import HttpSettings
from streamnb.consumers.worker.loop import Worker
from streamnb.consumers.worker.settings import WorkerSettings

from ..support import PATIENCE, unique, wait_until

TOKEN = "a-token-for-tests-only"
LABELS = [{"id": m.id, "text": m.text, "label": m.label} for m in bundled_messages()]


class Reply(NamedTuple):
    status: int
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    def __init__(self, url):
        self.url, self.port = url, urlsplit(url).port

    def ask(self, method, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.ask("GET", path, None, headers)

    def post(self, path, value, headers=None):
        body = value if isinstance(value, bytes) else json.dumps(value).encode()
        return self.ask("POST", path, body, {"Content-Type": "application/json"} | (headers or {}))

    def metric(self, name, **labels):
        """The sum of the matching samples, or None without any."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").body.decode())
            for sample in family.samples
            if sample.name == f"streamnb_{name}" and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None


def program(*names):
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return path


@contextmanager
def spawned(*arguments, **variables):
    """A streamnb process on a free port, and a client. Its log so far is in `process.log`."""
    command = [sys.executable, "-m", "streamnb.consumers", *map(str, arguments), "--http", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        try:
            process.log = ""
            while not (found := re.search(r"http://127.0.0.1:\d+/", process.log)):
                line = process.stdout.readline()
                assert line, process.log
                process.log += line
            yield process, Client(found[0])
        finally:
            process.kill()


@contextmanager
def http_worker(cluster, state, token=None):
    """A caught-up worker on new topics: itself, its settings and a client."""
    topics = {role: unique(role) for role in ("labeled", "unlabeled", "output")}
    settings = WorkerSettings(**topics, state=state, create_topics=True)
    with closing(cluster), ThreadPoolExecutor() as pool:
        worker = Worker(cluster, settings)
        with serving_worker(worker, settings, cluster, HttpSettings.parse("0", token)) as url:
            client = Client(url)
            assert [client.get(path).status for path in ("/healthz", "/readyz")] == [200, 503]
            outcome = pool.submit(worker.run)
            try:
                wait_until(lambda: outcome.done() or client.get("/readyz").status == 200)
                yield worker, settings, client
            finally:
                worker.stop()
                outcome.result(PATIENCE)
