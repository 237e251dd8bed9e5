"""The options of every command that reads files."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from ..files.reading import FORMATS, Order, Reading
from ..records import Record
from .options import fields_from, option, path_options, together

if TYPE_CHECKING:
    from ..files.source import FileSource


def _encoding(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    try:
        b"\n\0\0\0".decode(name or "ascii", "replace")
    except (LookupError, ValueError):
        raise click.BadParameter(f"{name!r} is not a known text encoding.") from None
    return name and codecs.lookup(name).name


def _delimiter(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    value = "\t" if value in ("tab", "\\t") else value
    if value is not None and (len(value) != 1 or value in '"\r\n'):
        raise click.BadParameter('give one character other than a quote, or "tab".')
    return value


file_options = together(
    path_options,
    option("--format", type=click.Choice(FORMATS), help="Overrule the format that is found."),
    option("--encoding", callback=_encoding, metavar="NAME", help="Overrule the encoding."),
    option(
        "--delimiter", callback=_delimiter, metavar="CHAR", help="Overrule a table's delimiter."
    ),
    option("--header/--no-header", default=None, help="Overrule whether a table has a header."),
    option("--decimal", type=click.Choice([".", ","]), help="The decimal mark in a table."),
    option("--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the first]"),
)


def open_source(
    paths: Sequence[str],
    options: dict[str, Any],
    *,
    labeled: bool | None,
    doing: str,
    order: Order = "given",
    kind: type[Record] | None = None,
) -> "FileSource":
    """`labeled=None` keeps a label where there is one. See `Order` for the orders."""
    from ..files.source import FileSource

    fields = fields_from(options, "unlabeled" if labeled is False else "labeled")
    fields = replace(fields, value_format="json")  # That setting is for topics.
    names = ("format", "encoding", "delimiter", "header", "decimal", "sheet")
    overruled = {name: options[name] for name in names}
    reading = Reading(fields, labeled, kind, live=order == "given", **overruled)
    return FileSource(paths, reading, doing, order)
