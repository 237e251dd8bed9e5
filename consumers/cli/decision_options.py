"""The options that add actions and evidence to predictions, and route the messages."""

from typing import Any

import click

from streamnb.errors import SettingsError

from .options import option, together

explain_option = option(
    "--explain",
    type=click.IntRange(0, 1000),
    default=0,
    metavar="N",
    help="Add the N strongest pieces of evidence to each prediction.",
)
route_options = together(
    option(
        "--route",
        multiple=True,
        metavar="NAME=TOPIC",
        help="Forward messages with this action, or label if there is no loss table. Repeatable.",
    ),
    option("--default-route", metavar="TOPIC", help="For the messages that no --route takes."),
)


def routes_from(options: dict[str, Any]) -> dict[str, str]:
    routes: dict[str, str] = {}
    for route in options["route"]:
        name, _, topic = route.rpartition("=")  # A label may hold "=", and a topic may not.
        if not name:
            raise SettingsError("each --route needs the form NAME=TOPIC")
        if routes.setdefault(name, topic) != topic:
            raise SettingsError(f"--route gives {name!r} two topics; choose one")
    return routes
