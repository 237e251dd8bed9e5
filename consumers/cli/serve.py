import gc
import logging
import queue
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from .decision_options import explain_option
from .http_options import http_options, http_settings
from .logs import log_format_option
from .model_options import model_options, open_model
from .options import config_option, losses_from_config, option, state_option
from .run import on_signal

log = logging.getLogger("streamnb")

_TURN_SECONDS = 0.5


@click.command()
@log_format_option
@state_option
@http_options("Where to listen. A bare port is on loopback.", default="8080")
@option("--read-only", is_flag=True, help="Take no labels, and follow the folder's checkpoints.")
@option(
    "--checkpoint-every",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How often to fold new labels into a checkpoint.",
)
@explain_option
@model_options
@config_option
def serve(state: Path, read_only: bool, checkpoint_every: float, **options: Any) -> None:
    """Predict and learn over HTTP, with a live page, and without Kafka."""
    settings = http_settings(options)
    assert settings
    from streamnb.storage.folder import StateFolder, checkpoint_paths

    from ..http.folders import FolderReader, FolderWriter
    from ..http.server import serving
    from ..http.service import Service
    from ..pipeline.live import Live
    from ..pipeline.predicting import Extras
    from ..pipeline.warming import warm_up
    from ..worker.counts import Counts

    live, counts, extras = Live(), Counts(), Extras(losses_from_config(), options["explain"])
    read_only = read_only or state.is_file()
    with ExitStack() as opened:
        keeper: FolderReader | FolderWriter
        if read_only or checkpoint_paths(state):
            keeper = FolderReader(state, live)
            open_model(options, live.model)
            read_only = read_only or keeper.belongs_to_worker
        store = None
        if read_only:
            log.info("Serving %s read-only.", state)
        else:
            live.model = None  # It is read again under the lock, and two may not fit.
            folder = opened.enter_context(StateFolder(state))
            keeper = FolderWriter(
                folder, partial(open_model, options), checkpoint_every, live, counts
            )
            store = keeper.store
            opened.callback(keeper.checkpoint)
        # Unlike an event's `set`, this queue's `put` is safe in a signal handler.
        stop: queue.SimpleQueue[bool] = queue.SimpleQueue()
        service = Service(live, counts, state, lambda: True, store)
        warm_up(service.model)
        gc.freeze()
        live.turn()
        with on_signal(partial(stop.put, True)), serving(service, settings, extras):
            while True:
                with suppress(queue.Empty):
                    stop.get(timeout=_TURN_SECONDS)
                    return
                keeper.keep_house()
                live.turn()
