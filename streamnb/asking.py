"""Which messages are worth a person's time."""

import math

from streamnb.errors import SettingsError

_STEP = 0.5
# A long run of certain verdicts would otherwise be paid back by a long run of questions.
_LOWEST_THRESHOLD = 1e-30


class Asker:
    """Picks about `share` of a stream, the messages whose two likeliest classes are closest.

    The threshold rises after each question and sinks otherwise (variable uncertainty, in
    Zliobaite and others, Active Learning with Drifting Streaming Data, 2014). It stops at a tie,
    so a model that knows little asks for more than its share.

    Examples
    --------
    >>> asker = Asker(share=0.2)
    >>> asked = [p for p in [0.99, 0.999, 0.55, 0.99, 0.999] * 100 if asker.ask(p, 1 - p)]
    >>> len(asked), set(asked)
    (100, {0.55})

    """

    def __init__(self, share: float = 0.2) -> None:
        if not 0 < share <= 1:
            raise SettingsError(f"the share to ask about must be above 0 and at most 1: {share!r}")
        self.share = share
        self._threshold = 1.0

    def ask(self, p1: float, p2: float) -> bool:
        """Whether to ask about a message whose two likeliest classes have these probabilities."""
        asked = self.share == 1 or bool(1 - p1 + p2 >= self._threshold)
        moved = self._threshold * math.exp(_STEP * (asked - self.share))
        self._threshold = min(1.0, max(_LOWEST_THRESHOLD, moved))
        return asked
