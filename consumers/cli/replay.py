from functools import partial
from pathlib import Path
from typing import Any

import click

from streamnb.errors import SettingsError

from ..kafka.errors import BrokerError
from ..kafka.interface import Cluster, Offsets, Topic
from ..kafka.positions import Position, parse_position, resolve
from ..replay.settings import ReplaySettings, parse_range, parse_target
from .decision_options import explain_option
from .kafka_options import bootstrap_option, client_options, open_cluster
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
@state_option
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
@option("--labeled-from", metavar="POSITION", help="Where a new model starts learning.")
@option("--unlabeled", metavar="TOPIC", help="A topic to score again.")
# Not from the worker's config file or variables, or old messages would reach the live topic.
@click.option("--output", metavar="TOPIC", help="The topic for the new predictions.")
@click.option("--dead-letters", metavar="TOPIC", help="[default: OUTPUT.dead-letters]")
@click.option("--from", "unlabeled_from", metavar="POSITION", help="The first message to score.")
@click.option("--until", metavar="POSITION", help="The first message not to score.")
@option(
    "--group",
    default="streamnb.replay",
    metavar="NAME",
    help="A group that the client may look up. It is never joined or moved.",
)
@explain_option
@client_options
@field_options
@model_options
@config_option
def replay(**options: Any) -> None:
    """Rebuild a model from the labeled topic into a new --state folder.

    With --unlabeled and --output, also score old messages with it.
    """
    output, unlabeled = _typed("output"), _typed("unlabeled")
    settings = ReplaySettings(
        labeled=options["labeled"],
        state=options["state"],
        base=options["base"],
        to=parse_target(options["to"]),
        skip=[parse_range(text) for text in options["skip"]],
        labeled_from=_position(options["labeled_from"]),
        group=options["group"],
        unlabeled=options["unlabeled"] if output else unlabeled,
        output=output,
        dead_letters=_typed("dead_letters"),
        unlabeled_from=_position(_typed("unlabeled_from")),
        until=_position(_typed("until")),
        labeled_fields=fields_from(options, "labeled"),
        unlabeled_fields=fields_from(options, "unlabeled"),
    )
    with open_cluster(options) as cluster:
        from ..pipeline.predicting import Extras
        from ..replay.rebuild import rebuild
        from ..replay.rescore import rescore

        names = filter(None, [settings.labeled, settings.unlabeled])
        labeled, *others = (_existing(cluster, name) for name in names)
        # First, so that a wrong position does not wait for the whole rebuild.
        bounds: list[Position] = [settings.unlabeled_from or "earliest", settings.until or "latest"]
        stretch = [resolve(bound, cluster, topic) for topic in others for bound in bounds]
        if stretch and _is_backwards(*stretch):
            raise SettingsError("--until is before --from; give the earlier position as --from")
        model, stream = rebuild(cluster, labeled, settings, partial(open_model, options))
        extras = Extras(losses_from_config(), options["explain"])
        for topic in others:
            rescore(cluster, topic, (stretch[0], stretch[1]), settings, model, stream.name, extras)
    click.echo(stream.name)


def _existing(cluster: Cluster, name: str) -> Topic:
    if topic := cluster.topic(name):
        return topic
    raise BrokerError(f"there is no topic {name}; check the name")


def _is_backwards(starts: Offsets, ends: Offsets) -> bool:
    return starts != ends and all(ends[partition] <= at for partition, at in starts.items())


def _typed(name: str) -> Any:
    """An option's value, if it is on the command line."""
    context = click.get_current_context()
    source = context.get_parameter_source(name)
    return context.params[name] if source and source.name == "COMMANDLINE" else None


def _position(text: str | None) -> Position | None:
    return None if text is None else parse_position(text)
