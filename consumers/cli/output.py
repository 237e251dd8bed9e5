"""Results on standard output, for people or as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import click
import msgspec


def printable(text: str) -> str:
    """One line, with control characters spelled out, so that data cannot steer a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def show(result: Mapping[str, Any], as_json: bool, indent: str = "") -> None:
    if as_json:
        click.echo(msgspec.json.format(msgspec.json.encode(result)))
        return
    width = max(map(len, result), default=0)
    for name, value in result.items():
        if isinstance(value, Mapping) and value:
            click.echo(indent + printable(name))
            show(value, False, indent + "  ")
        else:
            click.echo(indent + printable(f"{name:{width}}  {_readable(value)}"))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    from tabulate import tabulate

    cells = [list(map(printable, row)) for row in rows]
    sides = ["left"] + ["right"] * (len(cells[0]) - 1)
    click.echo("\n" + tabulate(cells, tablefmt="plain", colalign=sides, disable_numparse=True))


def _readable(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value == round(value) else f"{value:,.4f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_readable, value)) or "none"
    return str(value or "none")
