"""What a worker is told about feedback."""

from dataclasses import dataclass, field

from ..records import Fields


@dataclass(frozen=True)
class FeedbackSettings:
    topic: str
    window: float = 86_400.0
    """Seconds before its feedback within which a message is found by id. 0 keeps no index."""
    disk_bytes: int = 4 * 10**9
    fields: Fields = field(default_factory=Fields)
