"""Options that commands share. Each can also come from a variable, or the config file."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from streamnb.errors import SettingsError

from ..records import KEY_PATH, Fields
from .config import as_typed, read_config

if TYPE_CHECKING:
    from streamnb.decisions import LossTable

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

_VALUE_FORMATS = ("json", "text", "mail")


def option(*names: str, **details: Any) -> Decorator:
    """A click option that STREAMNB_ITS_NAME can also set."""
    flag = next(name for name in names if name.startswith("--"))
    variable = "STREAMNB_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(*names, envvar=variable, **details)


class Spaced(click.types.StringParamType):
    """For a repeatable option whose values hold spaces. Its variable has one value a line."""

    envvar_list_splitter = "\n"


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, d: d(f), reversed(decorators), function)


def pairs(values: Iterable[str], flag: str) -> dict[str, str]:
    """Split the NAME=VALUE arguments of a repeatable option."""
    split = [value.partition("=") for value in values]
    if not all(name and sign for name, sign, _ in split):
        raise SettingsError(f"each {flag} needs the form NAME=VALUE")
    return {name: value for name, _, value in split}


def losses_from_config() -> "LossTable | None":
    """The [losses] table of the config file, if there is one."""
    table = click.get_current_context().meta.get("losses")
    if table is None:
        return None
    from streamnb.decisions import LossTable

    return LossTable(table)


def fields_from(options: dict[str, Any], topic: str) -> Fields:
    """The field options for "labeled" or "unlabeled" records. That table of the config file
    overrules the file's top level, and the command line and variables overrule both."""
    context = click.get_current_context()
    chosen = dict(options)
    for name, value in context.meta.get(topic, {}).items():
        source = context.get_parameter_source(name)
        if source is None or source.name.startswith("DEFAULT"):
            chosen[name] = as_typed(value, name)
    features = [f if "=" in f else f"{f}={f}" for f in chosen["feature_field"]]
    labeled = topic != "unlabeled"
    return Fields(
        text=tuple(chosen["text_field"]),
        label=(chosen["label_field"] or None) if labeled else None,
        id=chosen["id_field"] or None,
        features=pairs(features, "--feature-field"),
        label_map=pairs(chosen["label_map"], "--label-map") if labeled else {},
        fixed_label=chosen.get("label") if labeled else None,
        value_format=_value_format(chosen, topic, context.meta.get(topic, {})),
    )


def _value_format(chosen: dict[str, Any], topic: str, table: dict[str, Any]) -> str:
    """A raw value holds no label, so it suits a topic of labels only if they are in the key."""
    name = chosen.get("value_format", "json")
    if name not in _VALUE_FORMATS:
        raise SettingsError(f"value_format must be one of {', '.join(_VALUE_FORMATS)}")
    if topic == "unlabeled" or (topic == "labeled" and chosen["label_field"] == KEY_PATH):
        return str(name)
    if table.get("value_format", "json") != "json":
        raise SettingsError(f"[{topic}] needs JSON values, or the label_field @key of [labeled]")
    return "json"


config_option = option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=read_config,
    help="A TOML file of options.",
)
state_option = option(
    "--state", required=True, type=click.Path(path_type=Path), help="The model's folder."
)
checkpoint_option = option(
    "--checkpoint-every",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How often to save a model that has changed.",
)
json_option = option("--json", "as_json", is_flag=True, help="Print JSON.")
label_option = option("--label", help="Give every record this label.")
INPUT_PATH = click.Path(exists=True, allow_dash=True)

path_options = together(
    option("--text-field", multiple=True, metavar="PATH", help="Where the text is. Repeatable."),
    option("--label-field", metavar="PATH", help="Where the label is; @key for the Kafka key."),
    option("--id-field", metavar="PATH", help="Where the id is; @key for the Kafka key."),
    option("--feature-field", multiple=True, metavar="NAME=PATH", help="A feature. Repeatable."),
    option(
        "--label-map",
        multiple=True,
        metavar="FROM=TO",
        help="Rename a label; an empty TO skips its records. Repeatable.",
    ),
)
field_options = together(
    path_options,
    option(
        "--value-format",
        type=click.Choice(_VALUE_FORMATS),
        default="json",
        help="What a Kafka value holds: a JSON record, plain text, or a raw mail.",
    ),
)
