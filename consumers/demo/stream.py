"""A stream that keeps flowing, to watch on the page."""

import itertools
import random
import time
from collections.abc import Callable

import msgspec

from ..http.settings import HttpSettings
from .stage import Stage
from .story import bundled_messages

FIRST_LABELS = 40
MINUTES = 60  # The stand-in for Kafka keeps every record in memory.

_TICK_SECONDS = 0.25
_TICKS_PER_LABEL = 16


def flow(stage: Stage, http: HttpSettings, say: Callable[[str], None]) -> None:
    """Few labels at first, so that there are uncertain messages to label."""
    messages, topics, chance = bundled_messages(), stage.settings, random.Random(0)
    labels = map(msgspec.json.encode, messages)
    stage.send(topics.labeled, list(itertools.islice(labels, FIRST_LABELS)))
    with stage.worker(http):
        say(f"It repeats {len(messages)} invented messages for {MINUTES} minutes, or until Ctrl-C.")
        say(f"\nOpen {stage.url}")
        for tick in range(round(MINUTES * 60 / _TICK_SECONDS)):
            batch = chance.sample(messages, chance.randint(1, 5))
            values = [msgspec.json.encode({"id": each.id, "text": each.text}) for each in batch]
            stage.send(topics.unlabeled, values)
            if tick % _TICKS_PER_LABEL == 0:
                stage.send(topics.labeled, list(itertools.islice(labels, 1)))
            stage.raise_failure()
            time.sleep(_TICK_SECONDS)
