"""A stream that keeps flowing, to watch on the page."""

import random
import time
from collections.abc import Callable

from ..http.settings import HttpSettings
from .stage import Stage, bundled_messages

FIRST_LABELS = 40
MINUTES = 60  # The stand-in for Kafka keeps every record in memory.

_TICK_SECONDS = 0.25
_TICKS_PER_LABEL = 16


def flow(stage: Stage, http: HttpSettings, say: Callable[[str], None]) -> None:
    """Few labels at first, so that there are uncertain messages to label."""
    messages, chance = bundled_messages(), random.Random(0)
    stage.teach(messages[:FIRST_LABELS])
    with stage.worker(http):
        say(f"It repeats {len(messages)} invented messages for {MINUTES} minutes, or until Ctrl-C.")
        say(f"\nOpen {stage.url}")
        for tick in range(round(MINUTES * 60 / _TICK_SECONDS)):
            stage.ask(chance.sample(messages, chance.randint(1, 5)))
            if tick % _TICKS_PER_LABEL == 0:
                stage.teach(messages[FIRST_LABELS + tick // _TICKS_PER_LABEL :][:1])
            stage.raise_failure()
            time.sleep(_TICK_SECONDS)
