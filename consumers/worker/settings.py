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
class WorkerSettings:
    """Each field is the `streamnb run` option of that name."""

    labeled: str
    unlabeled: str
    output: str
    state: Path
    group: str | None = None
    dead_letters: str | None = None
    checkpoint_every: float = 30.0
    base: Path | None = None
    unlabeled_from: Position = "earliest"
    labeled_from: Position | None = None
    until_caught_up: bool = False
    exactly_once: bool = False
    create_topics: bool = False
    labeled_fields: Fields = field(default_factory=Fields)
    unlabeled_fields: Fields = field(default_factory=Fields)
    losses: "LossTable | None" = None
    explain: int = 0
    routes: Mapping[str, str] = field(default_factory=dict)
    default_route: str | None = None
    feedback: FeedbackSettings | None = None
    review: str | None = None
    review_rate: int = 10

    def __post_init__(self) -> None:
        names = [self.labeled, self.unlabeled, self.output, self.dead_letter_topic]
        names += self.route_topics
        names += [self.feedback.topic] if self.feedback else []
        names += [self.review] if self.review else []
        for name, uses in Counter(names).items():
            check_name(name)
            if uses > 1:
                raise SettingsError(
                    f"the topic {name} is given {uses} jobs; --labeled, --unlabeled, --output, "
                    "--dead-letters, --feedback, --review and the routes each need their own"
                )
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
    def route_topics(self) -> list[str]:
        return sorted({*self.routes.values(), self.default_route}) if self.default_route else []

    @property
    def group_id(self) -> str:
        # Workers that write to different topics each need every message.
        return self.group or f"streamnb.{self.output}"

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letters or f"{self.output}.dead-letters"
