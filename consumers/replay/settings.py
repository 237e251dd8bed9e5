"""What a replay is told to do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from streamnb.errors import SettingsError

from ..kafka.positions import Position, parse_position
from ..worker.settings import StreamSettings, check_topics


class Target(NamedTuple):
    position: Position
    lineage: str | None = None


def parse_target(text: str) -> Target:
    """A position, or a prediction's `model` value."""
    if model := re.fullmatch(r"([0-9a-f]{8})@([0-9:,]+)", text):
        return Target(parse_position(model[2]), model[1])
    return Target(parse_position(text))


def parse_range(text: str) -> tuple[Position, Position]:
    start, dots, end = text.partition("..")
    if not dots:
        raise SettingsError(f"--skip {text} is not a range; write it as 0:120..0:180, or 3h..1h")
    return parse_position(start), parse_position(end)


@dataclass(frozen=True, kw_only=True)
class ReplaySettings(StreamSettings):
    to: Target
    skip: Sequence[tuple[Position, Position]]
    group: str
    unlabeled: str | None
    unlabeled_from: Position | None
    until: Position | None
    typed_labeled_from: bool
    """False if `labeled_from` is the worker's own, from its config file or variables."""

    def __post_init__(self) -> None:
        if self.unlabeled and self.output:
            check_topics([self.labeled, self.unlabeled, self.output, self.dead_letter_topic])
        elif self.unlabeled or self.output or self.unlabeled_from or self.until:
            raise SettingsError("to score messages again, give both --unlabeled and --output")
        else:
            check_topics([self.labeled])
