"""The default model's guard against messages padded with nonsense words."""

from streamnb.features import keys
from streamnb.jit import Array, at, routine
from streamnb.statistics.forgetting import gain
from streamnb.statistics.rows import Rows
from streamnb.statistics.walks import total_count

PADDING_WORDS = 20
RARE_COUNT = 20


@routine
def mark_padding(rows: Rows, message: Array, found: Array, ignored: Array) -> None:
    """If many words, and over half, are unknown, mark what nonsense would match by chance:
    the prefix of an unknown word that follows another, and rare words between two unknown ones."""
    words = unknown = 0
    for feature in range(len(message)):
        is_word = keys.kind_of(message[at(feature)]) == keys.WORD
        words += is_word
        unknown += is_word & (rows.cells[at(found[at(feature)])].size == 0)
        ignored[at(feature)] = False
    if unknown <= PADDING_WORDS or 2 * unknown <= words:
        return
    before = last = False  # Whether the last two words were unknown.
    suspect, rare = -1, RARE_COUNT * gain(rows)
    for feature in range(len(message)):
        kind, row = keys.kind_of(message[feature]), found[feature]
        if kind == keys.WORD:
            before, last = last, rows.cells[row].size == 0
            if last and suspect >= 0:
                ignored[suspect] = True
            suspect = feature if before and total_count(rows, row) < rare else -1
        elif kind == keys.PREFIX:
            ignored[feature] = before and last
