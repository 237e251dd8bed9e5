import gzip
import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("STREAMNB_DATA"):
        pytest.skip("STREAMNB_DATA does not name the folder of public data sets")
    return Path(os.environ["STREAMNB_DATA"])


@pytest.fixture(scope="session")
def data_set(data_dir):
    """Reads a public data set as its messages and their labels."""

    def read(name):
        with gzip.open(data_dir / f"{name}.jsonl.gz") as file:
            records = [json.loads(line) for line in file]
        return [r.get("text", r.get("features")) for r in records], [r["label"] for r in records]

    return read
