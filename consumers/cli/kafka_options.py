"""The options of every command that talks to Kafka."""

from contextlib import closing
from pathlib import Path
from typing import Any

import click

from streamnb.errors import SettingsError

from ..kafka import CLIENTS, connect
from ..kafka.interface import Cluster
from ..kafka.property_lines import parse_properties
from .options import Spaced, option, together

bootstrap_option = option(
    "--bootstrap", required=True, metavar="HOST:PORT", help="A broker, or several with commas."
)
client_options = together(
    option(
        "--client",
        type=click.Choice(CLIENTS),
        default="auto",
        help="The Kafka client. auto takes confluent where it is installed.",
    ),
    option(
        "-X",
        "--property",
        "properties",
        type=Spaced(),
        multiple=True,
        metavar="KEY=VALUE",
        help="A Kafka property, such as security.protocol=SSL. Repeatable.",
    ),
    option(
        "--kafka-config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A file of Kafka properties, which -X overrules.",
    ),
)
create_topics_option = option("--create-topics", is_flag=True, help="Create missing input topics.")


def open_cluster(options: dict[str, Any]) -> closing[Cluster]:
    properties = {}
    if path := options["kafka_config"]:
        try:
            lines = path.read_text("utf-8-sig").split("\n")
            properties = parse_properties(lines, f"{path} line", escaped=True)
        except UnicodeError:
            raise SettingsError(f"{path} is not UTF-8 text; write it as key=value lines") from None
    properties |= parse_properties(options["properties"], "-X number")
    return closing(connect(options["bootstrap"], options["client"], properties))
