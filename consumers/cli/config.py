"""Reads the TOML file of --config into the defaults of a command's options."""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from streamnb.errors import SettingsError

from ..records import as_string

_TOPIC_TABLES = ("labeled", "unlabeled", "feedback")
_REPEATABLE_FIELDS = ("text_field", "feature_field", "label_map")
_FIELD_OPTIONS = (*_REPEATABLE_FIELDS, "label_field", "id_field", "value_format")
_WITH_COMMAS = ("bootstrap", "ngrams", "char_ngrams")


def _configurable(command: click.Command) -> dict[str, click.Parameter]:
    """What has no variable, such as the text to predict, is for one call and not for a file."""
    settable = (p for p in command.params if p.envvar and p.expose_value)
    return {max(p.opts, key=len).lstrip("-").replace("-", "_"): p for p in settable}


def read_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    try:
        config = _underscored(tomllib.loads(path.read_text("utf-8-sig")))
    except ValueError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}") from None
    context.meta["losses"] = config.pop("losses", None)
    for name in _TOPIC_TABLES:
        if isinstance(config.get(name), dict):
            table = context.meta[name] = _underscored(config.pop(name))
            config |= {name: table.pop("topic")} if "topic" in table else {}
            _refuse_unknown(table, _FIELD_OPTIONS, f"[{name}] of {path}")
    group = context.find_root().command
    commands = group.commands.values() if isinstance(group, click.Group) else [group]
    _refuse_unknown(config, [key for c in commands for key in _configurable(c)], str(path))
    context.default_map = {
        str(parameter.name): (_as_list if parameter.multiple else _as_text)(config[key], key)
        for key, parameter in _configurable(context.command).items()
        if key in config
    }


def as_typed(value: Any, field_option: str) -> str | list[str]:
    """A value in a topic's table."""
    return (_as_list if field_option in _REPEATABLE_FIELDS else _as_text)(value, field_option)


def _underscored(table: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _refuse_unknown(table: dict[str, Any], known: Iterable[str], where: str) -> None:
    if unknown := sorted(table.keys() - set(known)):
        raise SettingsError(f"{where} sets {unknown[0]!r}, which is no option; check its spelling")


def _as_text(value: Any, key: str) -> str:
    """A value of the config file as it would be typed, so that it meets the same checks."""
    if isinstance(value, list) and key in _WITH_COMMAS:
        return ",".join(_as_list(value, key))
    if isinstance(value, dict | list):
        raise SettingsError(f"the config file gives {key} a list or a table; give it one value")
    return as_string(value)


def _as_list(value: Any, key: str) -> list[str]:
    """A repeatable option may be one value, a list, or a table that stands for NAME=VALUE."""
    if isinstance(value, dict):
        return [f"{name}={_as_text(item, key)}" for name, item in _dotted(value)]
    return [_as_text(item, key) for item in (value if isinstance(value, list) else [value])]


def _dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads a name such as linger.ms as a table within a table."""
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
