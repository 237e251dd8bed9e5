import gc
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..kafka.errors import BrokerError
from ..kafka.positions import parse_position
from .decision_options import explain_option, route_options, routes_from
from .feedback_options import feedback_from, feedback_options
from .http_options import http_options, http_settings
from .kafka_options import bootstrap_option, client_options, create_topics_option, open_cluster
from .logs import log_format_option
from .model_options import model_options, open_model
from .options import (
    config_option,
    field_options,
    fields_from,
    losses_from_config,
    option,
    state_option,
)


@click.command()
@bootstrap_option
@option("--labeled", required=True, metavar="TOPIC", help="The topic to learn from.")
@option("--unlabeled", required=True, metavar="TOPIC", help="The topic to predict.")
@option("--output", required=True, metavar="TOPIC", help="The topic for predictions.")
@state_option
@option("--group", metavar="NAME", help="The consumer group.  [default: streamnb.OUTPUT]")
@option("--dead-letters", metavar="TOPIC", help="For bad records.  [default: OUTPUT.dead-letters]")
@option(
    "--checkpoint-every",
    type=float,
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How often to save a model that has changed.",
)
@option("--base", type=click.Path(path_type=Path), help="The model for an empty --state folder.")
@option(
    "--from",
    "unlabeled_from",
    default="earliest",
    show_default=True,
    metavar="POSITION",
    help="Where a new group starts: earliest, latest, 0:120,1:98, an ISO time, or an age like 2h.",
)
@option("--labeled-from", metavar="POSITION", help="Accept that older labels are gone.")
@option("--until-caught-up", is_flag=True, help="Finish what the topics hold now, and exit.")
@feedback_options
@option("--exactly-once", is_flag=True, help="Commit output and offsets in one transaction.")
@option("--check", is_flag=True, help="Start nothing; list missing topics, rights and retention.")
@http_options("Serve health, metrics, predictions, labels and a page. A bare port is on loopback.")
@log_format_option
@route_options
@explain_option
@create_topics_option
@client_options
@field_options
@model_options
@config_option
def run(**options: Any) -> None:
    """Learn from one topic and predict another, until stopped."""
    from ..worker.check import problems
    from ..worker.settings import WorkerSettings

    labeled_from = options["labeled_from"]
    settings = WorkerSettings(
        labeled=options["labeled"],
        unlabeled=options["unlabeled"],
        output=options["output"],
        state=options["state"],
        group=options["group"],
        dead_letters=options["dead_letters"],
        checkpoint_every=options["checkpoint_every"],
        base=options["base"],
        unlabeled_from=parse_position(options["unlabeled_from"]),
        labeled_from=None if labeled_from is None else parse_position(labeled_from),
        until_caught_up=options["until_caught_up"],
        exactly_once=options["exactly_once"],
        create_topics=options["create_topics"],
        labeled_fields=fields_from(options, "labeled"),
        unlabeled_fields=fields_from(options, "unlabeled"),
        losses=losses_from_config(),
        explain=options["explain"],
        routes=routes_from(options),
        default_route=options["default_route"],
        feedback=feedback_from(options),
        review=options["review"],
        review_rate=options["review_rate"],
    )
    http = http_settings(options)
    with open_cluster(options) as cluster, ExitStack() as opened:
        if options["check"]:
            _report(list(problems(cluster, settings, takes_labels=bool(http))))
            return
        from ..worker.loop import Worker

        worker = Worker(cluster, settings, partial(open_model, options))
        if http:
            from ..http.topics import serving_worker

            opened.enter_context(serving_worker(worker, settings, cluster, http))
        gc.freeze()  # Spares every later collection the objects of the imports.
        with on_signal(worker.stop):
            worker.run()


def _report(problems: list[str]) -> None:
    click.echo("\n".join(problems) or "Topics, rights and retention are in order.")
    if problems:
        raise BrokerError(f"found {len(problems)} problem(s); mend them, and check again")


@contextmanager
def on_signal(stop: Callable[[], None]) -> Iterator[None]:
    """The first SIGTERM or Ctrl-C calls `stop`. A second ends the process, as safe as any crash."""

    def handle(*_: object) -> None:
        stop()
        for number in before:
            signal.signal(number, signal.SIG_DFL)

    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        for number in before:
            signal.signal(number, handle)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
