"""The log on standard error: a line a record, for people or as JSON."""

import json
import logging
from datetime import UTC, datetime

import click

from .options import option
from .output import printable


class TextFormat(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.ERROR else ""
        return prefix + printable(record.message)


class JsonFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def _use(_: click.Context, __: click.Parameter, name: str) -> None:
    for handler in logging.getLogger("streamnb").handlers:
        handler.setFormatter(JsonFormat() if name == "json" else TextFormat())


log_format_option = option(
    "--log-format",
    type=click.Choice(["text", "json"]),
    default="text",
    expose_value=False,
    callback=_use,
    help="json writes an object a line.",
)
