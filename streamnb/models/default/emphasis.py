"""How much each feature of a message counts in the default model, with its padding guard."""

from streamnb.features import keys
from streamnb.jit import Array, at, inline, routine
from streamnb.models.default.evidence import Work
from streamnb.statistics.forgetting import gain
from streamnb.statistics.layout import Rows
from streamnb.statistics.walks import total_count

PAIR_EMPHASIS = 0.7  # A pair partly repeats its words.
PADDING_WORDS = 20
RARE_COUNT = 20


@inline
def set_emphasis(rows: Rows, message: Array, work: Work) -> int:
    """Returns how many features are known and have emphasis."""
    words = unknown_words = known = 0
    for feature in range(len(message)):
        kind, is_known = keys.kind_of(message[at(feature)]), work.found.sizes[at(feature)] > 0
        words += kind == keys.WORD
        unknown_words += (kind == keys.WORD) & (not is_known)
        known += is_known
        work.is_known[at(feature)] = is_known
        work.emphasis[at(feature)] = PAIR_EMPHASIS if kind == keys.PHRASE else 1.0
    if unknown_words > PADDING_WORDS and 2 * unknown_words > words:
        known -= _silence_padding(rows, message, work)
    return known


@routine
def _silence_padding(rows: Rows, message: Array, work: Work) -> int:
    """Silence what nonsense would match by chance: the prefix of an unknown word that follows
    another, and rare words between two unknown ones. Returns how many of those were known."""
    before = last = False  # Whether the last two words were unknown.
    suspect, rare, silenced = -1, RARE_COUNT * gain(rows), 0
    for feature in range(len(message)):
        kind, victim = keys.kind_of(message[feature]), -1
        if kind == keys.WORD:
            before, last = last, work.found.sizes[feature] == 0
            victim = suspect if last else -1
            is_rare = before and total_count(rows, work.found.rows[feature]) < rare
            suspect = feature if is_rare else -1
        elif kind == keys.PREFIX and before and last:
            victim = feature
        if victim >= 0:
            silenced += work.found.sizes[victim] > 0
            work.emphasis[victim] = work.is_known[victim] = 0.0
    return silenced
