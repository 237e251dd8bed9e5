"""What `run` and `replay` share: their options, and the way from those to settings."""

import dataclasses
from typing import Any, TypeVar

import click

from ..kafka.positions import Position, parse_position
from ..worker.settings import StreamSettings
from .decision_options import explain_option
from .kafka_options import bootstrap_option, client_options
from .model_options import model_options, open_model
from .options import (
    config_option,
    field_options,
    fields_from,
    losses_from_config,
    option,
    state_option,
    together,
)

Settings = TypeVar("Settings", bound=StreamSettings)


def _position(_: click.Context, __: click.Parameter, text: str | None) -> Position | None:
    return None if text is None else parse_position(text)


POSITION: dict[str, Any] = {"metavar": "POSITION", "callback": _position}

source_options = together(
    bootstrap_option,
    option("--labeled", required=True, metavar="TOPIC", help="The topic to learn from."),
    state_option,
)
record_options = together(
    explain_option, client_options, field_options, model_options, config_option
)


def settings_from(kind: type[Settings], options: dict[str, Any], **derived: Any) -> Settings:
    """A field that is not `derived` is the option of its name. Asks nothing of Kafka."""
    if options["model"]:  # Only the name: the other options are judged beside the saved model.
        open_model(dict.fromkeys(options) | {"model": options["model"]})
    given = options | derived
    given["losses"] = losses_from_config()
    given |= {f"{topic}_fields": fields_from(options, topic) for topic in ("labeled", "unlabeled")}
    return kind(**{field.name: given[field.name] for field in dataclasses.fields(kind)})
