"""What a replay is told to do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from streamnb.errors import SettingsError

from ..kafka.positions import Position, parse_position
from ..kafka.topics import check_name
from ..records import Fields


class Target(NamedTuple):
    position: Position = "latest"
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
class ReplaySettings:
    """Each field is the `streamnb replay` option of that name."""

    labeled: str
    state: Path
    base: Path | None = None
    to: Target = field(default_factory=Target)
    skip: Sequence[tuple[Position, Position]] = ()
    labeled_from: Position | None = None
    group: str = "streamnb.replay"
    unlabeled: str | None = None
    output: str | None = None
    dead_letters: str | None = None
    unlabeled_from: Position | None = None
    until: Position | None = None
    labeled_fields: Fields = field(default_factory=Fields)
    unlabeled_fields: Fields = field(default_factory=Fields)

    def __post_init__(self) -> None:
        names = [self.labeled]
        if self.unlabeled and self.output:
            names += [self.unlabeled, self.output, self.dead_letter_topic]
        elif self.unlabeled or self.output or self.unlabeled_from or self.until:
            raise SettingsError("to score messages again, give both --unlabeled and --output")
        for name in names:
            check_name(name)
            if names.count(name) > 1:
                raise SettingsError(f"the topic {name} is given two jobs; each needs its own")

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letters or f"{self.output}.dead-letters"
