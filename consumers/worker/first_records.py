"""Stops a worker that is set up for other records than its topic holds."""

from collections import Counter
from collections.abc import Callable

import msgspec

from ..kafka.errors import BrokerError
from ..kafka.interface import Batch, Cluster, Member, Offsets, Topic
from ..records import Decoded, Fields
from .decoding import BatchDecoder
from .membership import last_commits

FIRST_RECORDS = 100


class NoValidRecordsError(BrokerError):
    def __init__(self, message: str, topic: str, starts: Offsets) -> None:
        super().__init__(message)
        self.topic = topic
        self.starts = starts
        """The first bad record of each partition."""


class WaryDecoder(BatchDecoder):
    """Raises if the first records all fail, and `is_unproven` then says that none ever passed."""

    def __init__(self, fields: Fields, *, labeled: bool, is_unproven: Callable[[], bool]) -> None:
        super().__init__(fields, labeled=labeled)
        self._labeled = labeled
        self._is_unproven = is_unproven
        self._watching = True
        self._reasons: list[str] = []
        self._starts: Offsets = {}

    @property
    def has_only_failed(self) -> bool:
        return self._watching and bool(self._reasons)

    def decode(self, batch: Batch, rows: range) -> Decoded:
        decoded = super().decode(batch, rows)
        if self._watching:
            self._judge(batch, rows, dict(decoded.rejected))
        return decoded

    def _judge(self, batch: Batch, rows: range, reasons: dict[int, str]) -> None:
        for row in rows:
            if (value := batch.values[row]) is None:
                continue
            if row in reasons:
                self._reasons.append(reasons[row])
                self._starts.setdefault(batch.partitions[row], batch.offsets[row])
                if len(self._reasons) < FIRST_RECORDS:
                    continue
                if self._is_unproven():
                    message = self._diagnosis(batch.topic, value)
                    raise NoValidRecordsError(message, batch.topic, self._starts)
            self._watching = False
            return

    def _diagnosis(self, topic: str, sample: bytes) -> str:
        reason = Counter(self._reasons).most_common(1)[0][0]
        try:
            names = ", ".join(msgspec.json.decode(sample, type=dict[str, msgspec.Raw]))
            options = "--text-field and --label-field" if self._labeled else "--text-field"
            advice = f"they have the fields {names:.200}, so check {options}"
        except (ValueError, RecursionError):
            advice = "check the topic's name, and that its producer writes JSON objects"
        past = "--labeled-from" if self._labeled else "--from and a new --group"
        return (
            f"the first {FIRST_RECORDS} records of {topic} are all bad ({reason}); {advice}; "
            f"or start after them with {past}"
        )


def no_predictions_yet(
    cluster: Cluster, group: str, unlabeled: Topic, output: Topic
) -> Callable[[], bool]:
    """A test of whether no worker of the group has predicted a message. Make it before joining."""
    before = cluster.end_offsets(output)
    is_new = not any(before.values()) or not last_commits(cluster, unlabeled, group)
    return lambda: is_new and cluster.end_offsets(output) == before


def take_back(member: Member, starts: Offsets) -> None:
    """Undo any commits of bad records that came slowly, so that a mended worker predicts them."""
    committed = member.committed(range(max(starts) + 1))
    if passed := {each: at for each, at in starts.items() if committed.get(each, 0) > at}:
        member.commit(passed)
