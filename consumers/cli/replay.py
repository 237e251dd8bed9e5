from functools import partial
from pathlib import Path
from typing import Any

import click

from ..replay.settings import ReplaySettings, parse_range, parse_target
from .kafka_options import open_cluster
from .model_options import open_model
from .options import option
from .stream_options import POSITION, record_options, settings_from, source_options


@click.command()
@source_options
@option(
    "--base",
    type=click.Path(path_type=Path),
    help="A worker's state folder, whose history is replayed, or a model to start from.",
)
@option(
    "--to",
    default="latest",
    show_default=True,
    metavar="POSITION",
    help="Where to stop learning: a position, or a prediction's model value.",
)
@option("--skip", multiple=True, metavar="FROM..UNTIL", help="Labels to leave out. Repeatable.")
@option("--labeled-from", **POSITION, help="Where a new model starts learning.")
@option("--unlabeled", metavar="TOPIC", help="A topic to score again.")
# Not from the worker's config file or variables, or old messages would reach the live topic.
@click.option("--output", metavar="TOPIC", help="The topic for the new predictions.")
@click.option("--dead-letters", metavar="TOPIC", help="[default: OUTPUT.dead-letters]")
@click.option("--from", "unlabeled_from", **POSITION, help="The first message to score.")
@click.option("--until", **POSITION, help="The first message not to score.")
@option(
    "--group",
    default="streamnb.replay",
    metavar="NAME",
    help="A group that the client may look up. It is never joined or moved.",
)
@record_options
def replay(**options: Any) -> None:
    """Rebuild a model from the labeled topic into a new --state folder.

    With --unlabeled and --output, also score old messages with it.
    """
    settings = settings_from(
        ReplaySettings,
        options,
        to=parse_target(options["to"]),
        skip=list(map(parse_range, options["skip"])),
        unlabeled=options["unlabeled"] if options["output"] or _is_typed("unlabeled") else None,
        typed_labeled_from=_is_typed("labeled_from"),
    )
    with open_cluster(options) as cluster:
        from ..replay.job import run_replay

        name = run_replay(cluster, settings, partial(open_model, options))
    click.echo(name)


def _is_typed(name: str) -> bool:
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE
