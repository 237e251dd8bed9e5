import gc
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..kafka.errors import BrokerError
from ..worker.check import problems
from ..worker.settings import WorkerSettings
from .decision_options import route_options, routes_from
from .feedback_options import feedback_from, feedback_options
from .http_options import http_options, http_settings
from .kafka_options import create_topics_option, open_cluster
from .logs import log_format_option
from .model_options import open_model
from .options import checkpoint_option, option
from .signals import on_signal
from .stream_options import POSITION, record_options, settings_from, source_options


@click.command()
@source_options
@option("--unlabeled", required=True, metavar="TOPIC", help="The topic to predict.")
@option("--output", required=True, metavar="TOPIC", help="The topic for predictions.")
@option("--group", metavar="NAME", help="The consumer group.  [default: streamnb.OUTPUT]")
@option("--dead-letters", metavar="TOPIC", help="For bad records.  [default: OUTPUT.dead-letters]")
@checkpoint_option
@option("--base", type=click.Path(path_type=Path), help="The model for an empty --state folder.")
@option(
    "--from",
    "unlabeled_from",
    default="earliest",
    show_default=True,
    **POSITION,
    help="Where a new group starts: earliest, latest, 0:120,1:98, an ISO time, or an age like 2h.",
)
@option("--labeled-from", **POSITION, help="Accept that older labels are gone.")
@option("--until-caught-up", is_flag=True, help="Finish what the topics hold now, and exit.")
@feedback_options
@option("--exactly-once", is_flag=True, help="Commit output and offsets in one transaction.")
@option("--check", is_flag=True, help="Start nothing; list missing topics, rights and retention.")
@http_options("Serve health, metrics, predictions, labels and a page. A bare port is on loopback.")
@log_format_option
@route_options
@create_topics_option
@record_options
def run(**options: Any) -> None:
    """Learn from one topic and predict another, until stopped."""
    routes, feedback = routes_from(options), feedback_from(options)
    settings = settings_from(WorkerSettings, options, routes=routes, feedback=feedback)
    http = http_settings(options)
    with open_cluster(options) as cluster, ExitStack() as opened:
        if options["check"]:
            _report(list(problems(cluster, settings, takes_labels=bool(http))))
            return
        from ..worker.loop import Worker

        worker = Worker(cluster, settings, partial(open_model, options))
        if http:
            from ..http.backends.topics import serving_worker

            opened.enter_context(serving_worker(worker, settings, cluster, http))
        gc.freeze()  # Spares every later collection the objects of the imports.
        with on_signal(worker.stop):
            worker.run()


def _report(problems: list[str]) -> None:
    click.echo("\n".join(problems) or "Topics, rights and retention are in order.")
    if problems:
        raise BrokerError(f"found {len(problems)} problem(s); mend them, and check again")
