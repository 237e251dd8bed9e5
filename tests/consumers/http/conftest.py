from contextlib import ExitStack

import pytest

import streamnb
from streamnb.consumers.http.backends.folders import open_folder
from streamnb.consumers.http.server import serving
from streamnb.consumers.http.settings import HttpSettings
from streamnb.consumers.pipeline.warming import warm_up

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
            new = model or streamnb.Classifier()
            opening = open_folder(tmp_path / "state", lambda saved: saved or new, every, False)
            service, writer = opened.enter_context(opening)
            warm_up(service.model)  # Compiling could outlast a connection.
            service.live.turn()
            url = opened.enter_context(serving(service, HttpSettings.parse(address, token)))
            client = Client(url)
            client.service, client.writer = service, writer
            return client

        yield start
