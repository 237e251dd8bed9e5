import gc
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

import click

from .decision_options import explain_option
from .http_options import http_options, http_settings
from .logs import log_format_option
from .model_options import model_options, open_model
from .options import checkpoint_option, config_option, losses_from_config, option, state_option
from .signals import on_signal

_TURN_SECONDS = 0.25


@click.command()
@log_format_option
@state_option
@http_options("Where to listen. A bare port is on loopback.", default="8080")
@option("--read-only", is_flag=True, help="Take no labels, and follow the folder's checkpoints.")
@checkpoint_option
@explain_option
@model_options
@config_option
def serve(state: Path, read_only: bool, checkpoint_every: float, **options: Any) -> None:
    """Predict and learn over HTTP, with a live page, and without Kafka."""
    settings = http_settings(options)
    assert settings
    from ..http.backends.folders import open_folder
    from ..http.server import serving
    from ..pipeline.predicting import Extras
    from ..pipeline.warming import warm_up

    extras = Extras(losses_from_config(), options["explain"])
    opening = open_folder(state, partial(open_model, options), checkpoint_every, read_only)
    with opening as (service, keeper):
        warm_up(service.model)
        gc.freeze()
        service.live.turn()
        stopping = threading.Event()  # Never waited on, as `set` in a signal could then deadlock.
        with on_signal(stopping.set), serving(service, settings, extras):
            while not stopping.is_set():
                keeper.keep_house()
                service.live.turn()
                time.sleep(_TURN_SECONDS)
