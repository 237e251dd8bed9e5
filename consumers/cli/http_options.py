"""The options of every command that can answer HTTP."""

import os
from pathlib import Path
from typing import Any

import click

from ..http.settings import HttpSettings
from .options import Decorator, option, together

# Never an option's value, as other users can see a command line.
TOKEN_VARIABLE = "STREAMNB_HTTP_TOKEN"


def http_options(purpose: str, default: str | None = None) -> Decorator:
    return together(
        option("--http", default=default, show_default=True, metavar="[HOST:]PORT", help=purpose),
        option(
            "--http-token-file",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            help=f"Holds the token that requests must bring. Or set {TOKEN_VARIABLE}.",
        ),
    )


def http_settings(options: dict[str, Any]) -> HttpSettings | None:
    if options["http"] is None:
        return None
    path = options["http_token_file"]
    token = path.read_text("latin-1") if path else os.environ.get(TOKEN_VARIABLE) or None
    return HttpSettings.parse(options["http"], token and token.strip())
