"""What a worker is told to do."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from streamnb.errors import SettingsError

from ..kafka.positions import Position
from ..kafka.topics import check_name
from ..records import Fields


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
    create_topics: bool = False
    labeled_fields: Fields = field(default_factory=Fields)
    unlabeled_fields: Fields = field(default_factory=Fields)

    def __post_init__(self) -> None:
        names = [self.labeled, self.unlabeled, self.output, self.dead_letter_topic]
        for name, uses in Counter(names).items():
            check_name(name)
            if uses > 1:
                raise SettingsError(
                    f"the topic {name} is given {uses} jobs; --labeled, --unlabeled, --output "
                    "and --dead-letters each need their own"
                )
        if not self.checkpoint_every > 0:
            raise SettingsError("--checkpoint-every must be a number of seconds above 0")

    @property
    def group_id(self) -> str:
        # Workers that write to different topics each need every message.
        return self.group or f"streamnb.{self.output}"

    @property
    def dead_letter_topic(self) -> str:
        return self.dead_letters or f"{self.output}.dead-letters"
