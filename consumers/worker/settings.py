"""What a worker is told to do."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from streamnb.errors import SettingsError

from ..feedback.settings import FeedbackSettings
from ..kafka.positions import Position
from ..kafka.topics import check_name
from ..records import Fields

if TYPE_CHECKING:
    from streamnb.decisions import LossTable


@dataclass(frozen=True, kw_only=True)
class StreamSettings:
    """What a worker and a replay share. Each field is the command's option of that name."""

    labeled: str
    output: str | None = None
    state: Path
    base: Path | None = None
    labeled_from: Position | None = None
    dead_letters: str | None = None
    labeled_fields: Fields = field(default_factory=Fields)
    unlabeled_fields: Fields = field(default_factory=Fields)
    losses: "LossTable | None" = None
    explain: int = 0

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letters or f"{self.output}.dead-letters"


def check_topics(names: list[str]) -> None:
    for name, uses in Counter(names).items():
        check_name(name)
        if uses > 1:
            raise SettingsError(
                f"the topic {name} is given {uses} jobs; "
                "the inputs, the outputs and the dead letters each need their own"
            )


@dataclass(frozen=True, kw_only=True)
class WorkerSettings(StreamSettings):
    unlabeled: str
    output: str = field()  # Required here.
    group: str | None = None
    checkpoint_every: float = 30.0
    unlabeled_from: Position = "earliest"
    until_caught_up: bool = False
    exactly_once: bool = False
    create_topics: bool = False
    routes: Mapping[str, str] = field(default_factory=dict)
    default_route: str | None = None
    feedback: FeedbackSettings | None = None
    review: str | None = None
    review_rate: int = 10

    def __post_init__(self) -> None:
        check_topics(self.input_topics + self.output_topics)
        if not self.checkpoint_every > 0:
            raise SettingsError("--checkpoint-every must be a number of seconds above 0")
        if bool(self.routes) != bool(self.default_route):
            raise SettingsError("--route and --default-route go together; give both")
        if self.losses and (unknown := self.routes.keys() - set(self.losses.actions)):
            raise SettingsError(
                f"--route names {min(unknown)!r}, which is no action of the loss table; "
                f"choose from {', '.join(self.losses.actions)}"
            )

    @property
    def input_topics(self) -> list[str]:
        return [self.labeled, self.unlabeled, *([self.feedback.topic] if self.feedback else [])]

    @property
    def output_topics(self) -> list[str]:
        review = [self.review] if self.review else []
        return [self.output, self.dead_letter_topic, *self.route_topics, *review]

    @property
    def route_topics(self) -> list[str]:
        return sorted({*self.routes.values(), self.default_route}) if self.default_route else []

    @property
    def group_id(self) -> str:
        # Workers that write to different topics each need every message.
        return self.group or f"streamnb.{self.output}"
