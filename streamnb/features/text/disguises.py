"""Undoes the tricks that hide a word from a filter: look-alike letters and spacing out."""

import numpy as np

from streamnb.features.text.characters import (
    CODE_POINTS,
    LETTER,
    LOOKALIKE_MASK,
    LOOKALIKE_SHIFT,
    SOLO,
    SPACE,
)
from streamnb.features.text.folding import ENTRY_MASK, code, kind
from streamnb.features.text.tokens import BLOCK
from streamnb.jit import Array, at, inline, routine
from streamnb.jit.machine import flagged, lowest_bit

# The alphabet, with each letter that has one replaced by its Cyrillic double.
_AS_CYRILLIC = np.array([ord(letter) for letter in "авсdеfgніjкlмnорqrsтuvwхуz"])

# Fewer spaced characters than these are more likely an abbreviation or a list.
_SPACED_SOLOS = 3
_SPACED_LETTERS = 4
_SEPARATORS = -2 << SOLO


@routine
def restore_script(characters: Array, count: int) -> None:
    """Respell words that mix Latin letters with others: in Latin if all the others pass for it,
    and else in Cyrillic if they are that. Without a Latin letter, Russian stays Russian."""
    stop = 0
    while stop < count:
        start = stop
        latin = foreign = cyrillic = False
        while stop < count and kind(characters[stop]) == LETTER:
            point = code(characters[stop])
            latin |= point < 0x80
            if 0x80 <= point < CODE_POINTS and not characters[stop] & LOOKALIKE_MASK:
                foreign, cyrillic = True, 0x400 <= point < 0x530
            stop += 1
        for position in range(start, stop if latin else start):
            point = code(characters[position])
            place = (characters[position] & LOOKALIKE_MASK) >> LOOKALIKE_SHIFT
            if place and not foreign:
                point = ord("a") + place - 1
            elif cyrillic and point < 0x80:
                point = _AS_CYRILLIC[point - ord("a")]
            characters[position] = (characters[position] & ~ENTRY_MASK) | point
        stop += 1


@inline
def _separates(characters: Array, position: int) -> bool:
    return bool(kind(characters[at(position)]) > SOLO)


@inline
def _alternations(kinds: Array, start: int) -> int:
    """The places in a block from which separators enclose one character of an unspaced script,
    or two letters in turn."""
    enclosed = flagged(kinds, start, _SEPARATORS) & flagged(kinds, start + 2, _SEPARATORS)
    another = ~flagged(kinds, start + 3, _SEPARATORS) & flagged(kinds, start + 4, _SEPARATORS)
    letters = flagged(kinds, start + 1, 1 << LETTER) & another
    return int(enclosed & (flagged(kinds, start + 1, 1 << SOLO) | letters))


@inline
def _run_end(characters: Array, position: int, step: int, limit: int) -> int:
    """The last character, going by `step` towards `limit`, that separators set apart."""
    separator, end = code(characters[position + step]), position
    while step * (limit - position) >= 2 and _separates(characters, position + step):
        position += 2 * step
        in_word = position != limit and (
            max(kind(characters[position]), kind(characters[position + step])) < SOLO
        )
        if in_word:  # The edge of a longer word is no part of the run.
            break
        if not _separates(characters, position) or code(characters[position - step]) == separator:
            end = position
    return end


@inline
def _is_disguise(characters: Array, first: int, last: int) -> bool:
    solos = letters = 0
    for position in range(first, last + 1, 2):
        solos += kind(characters[position]) == SOLO
        letters += kind(characters[position]) == LETTER
    return solos >= _SPACED_SOLOS or letters >= _SPACED_LETTERS


@inline
def _copy_closed(characters: Array, first: int, last: int, target: int) -> int:
    """Copy a run without its separators. Spaces among other separators part words, and stay."""
    spaces = 0
    for position in range(first + 1, last, 2):
        spaces += kind(characters[position]) == SPACE
    for position in range(first, last + 1):
        parts_words = kind(characters[position]) == SPACE and 4 * spaces <= last - first
        if (position - first) % 2 == 0 or parts_words:
            characters[target] = characters[position]
            target += 1
    return target


@inline
def _copy(characters: Array, start: int, stop: int, target: int) -> int:
    for position in range(start, stop):
        characters[target + position - start] = characters[position]
    return target + stop - start


@routine
def close_up(characters: Array, kinds: Array, count: int) -> int:
    """Close up runs such as "f.r.e.e" and "代 开 发 票". Returns the new count."""
    kept = copied = seed = 0  # Characters before `copied` are final, and `kept` of them remain.
    floor = 0  # No run starts before the last one ends, which keeps the work linear.
    while seed < count:
        skipped = lowest_bit(_alternations(kinds, seed))
        seed += skipped
        if skipped < BLOCK and seed < count:
            first = _run_end(characters, seed + 1, -1, floor)
            last = _run_end(characters, seed + 1, 1, count - 1)
            if _is_disguise(characters, first, last):
                kept = _copy_closed(characters, first, last, _copy(characters, copied, first, kept))
                copied = last + 1
            seed = floor = last + 1
    return _copy(characters, copied, count, kept) if copied else count
