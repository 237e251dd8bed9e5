"""The options of `run` that ask people for labels and take their answers."""

from typing import Any

import click

from streamnb.errors import SettingsError

from ..feedback.settings import FeedbackSettings
from ..kafka.positions import parse_age
from .options import fields_from, option, together

feedback_options = together(
    option("--feedback", metavar="TOPIC", help="A topic of labels that name their message by id."),
    option(
        "--feedback-window",
        default="24h",
        show_default=True,
        metavar="AGE",
        help="How long a message can be found by its id. 0 takes only origins, and no disk.",
    ),
    option(
        "--feedback-disk",
        type=click.IntRange(1),
        default=4000,
        show_default=True,
        metavar="MB",
        help="The size of the index of ids at which the oldest expire early.",
    ),
    option("--review", metavar="TOPIC", help="For the least sure messages, for people to label."),
    option(
        "--review-rate",
        type=click.IntRange(1, 10**6),
        default=10,
        show_default=True,
        metavar="N",
        help="The most messages a minute that each worker sends for review.",
    ),
)


def feedback_from(options: dict[str, Any]) -> FeedbackSettings | None:
    if options["feedback"] is None:
        return None
    window = 0 if options["feedback_window"] == "0" else parse_age(options["feedback_window"])
    if window is None:
        raise SettingsError("--feedback-window must be an age such as 30m, 24h or 7d, or 0")
    disk_bytes, fields = options["feedback_disk"] * 10**6, fields_from(options, "feedback")
    return FeedbackSettings(options["feedback"], window, disk_bytes, fields)
