"""Moves a group's share of the feedback topic to the labeled topic, each record at least once."""

import logging
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from ..kafka.errors import TopicDeletedError
from ..kafka.interface import Batch, Cluster, Offsets, Topic
from ..worker.counts import Counts
from ..worker.decoding import BatchDecoder
from ..worker.membership import Membership, reaches
from ..worker.settings import WorkerSettings
from ..worker.timer import Timer
from .joining import Feedback
from .origins import Origins
from .settings import FeedbackSettings
from .stalls import StalledError, Wait
from .window import Window
from .writer import LabelWriter

log = logging.getLogger(__name__)

IDLE_SECONDS = 0.05
SWEEP_SECONDS = 5.0
# A rebalance takes every partition away, which must not cost the index. It can last for
# max.poll.interval.ms, 5 minutes, while another resolver builds its own.
_UNEMPLOYED_SECONDS = 600.0
# Their messages are in memory together, and a crash repeats this many.
_AT_ONCE = 100


class Resolver:
    def __init__(
        self,
        cluster: Cluster,
        worker: WorkerSettings,
        settings: FeedbackSettings,
        counts: Counts,
        go_on: Callable[[], None],
    ) -> None:
        """`go_on` is called during long work, and may raise."""
        self._cluster, self._worker, self._settings = cluster, worker, settings
        self._counts, self._go_on = counts, go_on
        self._group = f"{worker.group_id}.feedback"
        self._folder = worker.state / "feedback"
        self._folder.mkdir(0o700, exist_ok=True)
        self._messages = BatchDecoder(worker.unlabeled_fields, labeled=False)
        fields = replace(settings.fields, text=(), features={}, value_format="json")
        self._decoder = BatchDecoder(fields, labeled=True, kind=Feedback)
        self._member: Membership | None = None
        self._window: Window | None = None
        self._held: set[int] = set()
        self._committed: Offsets = {}
        # Until the feedback that waited is done, the window follows its time and not the clock.
        self._has_backlog = True
        self._mark: tuple[float, Offsets] | None = None
        self._sweep_timer = Timer(SWEEP_SECONDS)
        self._unemployed_timer = Timer(_UNEMPLOYED_SECONDS)
        self._busy = False
        self._unlabeled = self._topic(worker.unlabeled)
        self._joining = Wait(f"joining the group {self._group}")
        self._reading = Wait(f"reading {settings.topic}")
        self._finishing = Wait(f"the group {self._group}")
        self._origins = Origins(cluster, self._group, self._messages, go_on)
        self._writer = LabelWriter(cluster, worker, counts)

    def step(self) -> None:
        """After a failure, call `leave` before the next step, or a batch would be lost."""
        if self._member is None:
            self._member = Membership(
                self._cluster, self._settings.topic, self._group, self._folder
            )
            self._member.join()
        member = self._member
        batch = member.poll(0 if self._busy else IDLE_SECONDS)
        self._joining.note(member.joining or None)
        if member.joining and not batch:
            return
        positions = member.positions()
        if (held := {*positions, *batch.partitions}) - self._held:
            self._has_backlog, self._mark = True, None
        self._held = held
        if batch and not self._resolve(batch, member):
            log.info("Feedback will be read again, as its group refused a commit.")
            self.leave()
            return
        if positions and (batch or positions != self._committed):
            self._committed = positions if member.commit(positions) else {}
        is_behind = self._mark is not None or positions != self._committed
        self._reading.note(self._committed if positions and is_behind else None)
        if positions:
            self._unemployed_timer.restart()
            self._sweep(positions)
        elif self._unemployed_timer.due:
            self.drop_index()
        self._busy = bool(self._window and self._window.step(0))

    def has_passed(self, starts: Offsets, ends: Offsets) -> bool:
        """Whether the group, here or elsewhere, has resolved all feedback before `ends`."""
        if self._member is None or self._member.joining:
            return False
        committed = self._member.committed(range(len(ends)))
        self._finishing.note(committed)
        return reaches(committed, starts, ends)

    def _resolve(self, batch: Batch, member: Membership) -> bool:
        """False if the group has moved on, and the rest of the batch is left to its new owner."""
        self._unlabeled = self._topic(self._unlabeled.name)  # It may have grown.
        done = dict(zip(batch.partitions[::-1], batch.offsets[::-1], strict=True))
        indexed = False
        for start in range(0, len(batch), _AT_ONCE):
            part = range(len(batch))[start : start + _AT_ONCE]
            decoded = self._decoder.decode(batch, part)
            self._counts.skipped += len(part) - len(decoded.rows) - len(decoded.rejected)
            by_id = any(piece.origin is None for piece in decoded.records)
            if by_id and self._settings.window and not indexed:
                self._index_everything(batch)
                indexed = True
            # Keeps what is done, and stops a replaced resolver from overruling later labels.
            if not member.commit(done):
                return False
            index = self._window.index if self._window else None
            self._writer.write(batch, decoded, index, partial(self._origins.fetch, self._unlabeled))
            done |= {batch.partitions[row]: batch.offsets[row] + 1 for row in part}
        return True

    def _index_everything(self, batch: Batch) -> None:
        """Feedback follows its message, so the index must first reach the topic's end."""
        since = time.time()
        if self._has_backlog:
            since = min(since, min(map(batch.milliseconds, range(len(batch)))) / 1000)
        window = self._window_back_to(since)
        try:
            window.read_up_to(self._cluster.end_offsets(self._unlabeled), self._go_on)
        except StalledError:
            self.drop_index()
            raise

    def _sweep(self, positions: Offsets) -> None:
        """Once all feedback sent before some moment is resolved, move the window up to it."""
        if self._mark is None and (self._has_backlog or self._sweep_timer.due):
            self._mark = time.time(), self._cluster.end_offsets(self._topic(self._settings.topic))
        if self._mark and all(at >= self._mark[1].get(p, 0) for p, at in positions.items()):
            moment, self._mark, self._has_backlog = self._mark[0], None, False
            if self._settings.window:
                self._unlabeled = self._topic(self._unlabeled.name)
                window = self._window_back_to(moment)
                window.forget_before(self._unlabeled, moment - self._settings.window)
            self._sweep_timer.restart()

    def _window_back_to(self, moment: float) -> Window:
        if self._window is None:
            reader = self._cluster.reader(self._unlabeled.name, self._group)
            path, limit = self._folder / "index.sqlite", self._settings.disk_bytes
            self._window = Window(self._cluster, reader, self._messages, path, limit)
        self._window.reach_back(self._unlabeled, moment - self._settings.window)
        return self._window

    def _topic(self, name: str) -> Topic:
        if topic := self._cluster.topic(name):
            return topic
        raise TopicDeletedError(name)

    def leave(self) -> None:
        """The next step joins again, and reads from the group's offsets."""
        self._origins.close()
        for wait in (self._joining, self._reading, self._finishing):
            wait.note(None)
        if member := self._member:
            self._member, self._held, self._committed = None, set(), {}
            member.close()

    def drop_index(self) -> None:
        if window := self._window:
            self._window, self._has_backlog, self._mark = None, True, None
            window.close()

    def close(self) -> None:
        with closing(self._writer):
            self.leave()
            self.drop_index()
