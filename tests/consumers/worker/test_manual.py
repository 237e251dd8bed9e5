"""docs/worker.md says what the worker does."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from streamnb.consumers.kafka.properties import Properties

from ..support import unique
from .rig import DOCS, examples, manual_example


@pytest.mark.parametrize("client", ["auto"])
def test_the_first_example_runs(rig):
    prefix = unique("manual")
    script = manual_example("worker.md", "sh")
    script = script.replace("127.0.0.1:9092", rig.broker.bootstrap).replace(" my-", f" {prefix}-")
    rig.file("labeled.jsonl", examples(50))
    rig.file("new.jsonl", [{"text": "w300 w301 w302 w303"}])
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run(
        ["sh", "-ec", script], cwd=rig.folder, env=os.environ | {"PATH": path}, check=True
    )
    rig.output = f"{prefix}-verdicts"
    assert [each["model"] for each in rig.predictions()] == [rig.saved().name]
    assert rig.labels_saved() == 50


def test_the_listed_defaults_are_the_real_ones():
    manual = (DOCS / "worker.md").read_text("utf-8")
    listed = dict(re.findall(r"`(\w+\.[\w.]+)` \(`?(\d+|streamnb)`?\)", manual))
    properties = Properties("kafka:9092", {})
    assert int(listed.pop("default.api.timeout.ms")) == properties.timeout * 1000
    real = properties.of("consumer") | properties.of("producer") | properties.of("transactor")
    del real["bootstrap.servers"], real["security.protocol"]
    assert listed == {name: str(value) for name, value in real.items()}
