"""The table that folds and classes every code point.

It ships as data, so that features never depend on the Python version. It is part of the model
file format: `build_characters.py` made it, and a new table needs a new format version.

An entry holds the folded code point in bits 0-20, the kind in bits 21-24, and the Latin letter
that it resembles (a is 1) in bits 25-29.
"""

import functools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

PATH = Path(__file__).with_name("characters.npz")
CODE_POINTS = 0x110000

# Kinds. Tests on ranges rely on this order.
LETTER = 0
DIGIT = 1
SOLO = 2  # A token by itself: Han, kana, a Hangul syllable, a Thai consonant.
SYMBOL = 3  # Emoji, currency and the like.
PUNCTUATION = 4
SPACE = 5
MARK = 6  # Merges into the character before it.
INVISIBLE = 7
EXPANDS = 8  # The code point field is where its entries start, past CODE_POINTS. Zero ends them.

CODE_MASK = (1 << 21) - 1
KIND_SHIFT = 21
LOOKALIKE_SHIFT = 25
LOOKALIKE_MASK = 31 << LOOKALIKE_SHIFT

# No character folds to more entries than this many for each of its UTF-8 bytes.
GROWTH = 2


@functools.cache
def character_table() -> NDArray[np.int32]:
    with np.load(PATH) as stored:  # Differences between neighbours compress far better.
        return np.cumsum(stored["steps"], dtype=np.int32)
