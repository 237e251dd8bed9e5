"""How much each feature of a message counts in the default model, with its padding guard."""

from streamnb.features import keys
from streamnb.jit import Array, at, routine
from streamnb.statistics.forgetting import gain
from streamnb.statistics.rows import Rows
from streamnb.statistics.walks import total_count

PAIR_EMPHASIS = 0.7  # A pair partly repeats its words.
PADDING_WORDS = 20
RARE_COUNT = 20


@routine
def set_emphasis(rows: Rows, message: Array, found: Array, emphasis: Array) -> None:
    """If many words, and over half, are unknown, silence what nonsense would match by chance:
    the prefix of an unknown word that follows another, and rare words between two unknown ones."""
    words = unknown = 0
    for feature in range(len(message)):
        kind = keys.kind_of(message[at(feature)])
        is_word = kind == keys.WORD
        words += is_word
        unknown += is_word & (rows.cells[at(found[at(feature)])].size == 0)
        emphasis[at(feature)] = PAIR_EMPHASIS if kind == keys.PHRASE else 1.0
    if unknown <= PADDING_WORDS or 2 * unknown <= words:
        return
    before = last = False  # Whether the last two words were unknown.
    suspect, rare = -1, RARE_COUNT * gain(rows)
    for feature in range(len(message)):
        kind, row = keys.kind_of(message[feature]), found[feature]
        if kind == keys.WORD:
            before, last = last, rows.cells[row].size == 0
            if last and suspect >= 0:
                emphasis[suspect] = 0.0
            suspect = feature if before and total_count(rows, row) < rare else -1
        elif kind == keys.PREFIX and before and last:
            emphasis[feature] = 0.0
