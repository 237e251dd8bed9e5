from contextlib import ExitStack

import pytest

import streamnb
from streamnb.consumers.http.folders import FolderWriter
from streamnb.consumers.http.server import serving
from streamnb.consumers.http.service import Service
from streamnb.consumers.http.settings import HttpSettings
from streamnb.consumers.pipeline.live import Live
from streamnb.consumers.pipeline.warming import warm_up
from streamnb.consumers.worker.counts import Counts
from streamnb.storage.folder import StateFolder

from .client import Client


@pytest.fixture(scope="package", autouse=True)
def _compiled():
    """Here, where no request or wait is timing it."""
    warm_up(streamnb.Classifier())


@pytest.fixture
def serve(tmp_path):
    """Serves a new folder in this process. The client also has the `service` and the `writer`."""
    with ExitStack() as opened:

        def start(address="0", token=None, model=None, every=30):
            folder = opened.enter_context(StateFolder(tmp_path / "state"))
            live, counts, new = Live(), Counts(), model or streamnb.Classifier()
            writer = FolderWriter(folder, lambda saved: saved or new, every, live, counts)
            service = Service(live, counts, folder.path, lambda: True, writer.store)
            warm_up(service.model)  # Compiling could outlast a connection.
            live.turn()
            url = opened.enter_context(serving(service, HttpSettings.parse(address, token)))
            client = Client(url)
            client.service, client.writer = service, writer
            return client

        yield start
