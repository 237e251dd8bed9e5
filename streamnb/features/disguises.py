"""Undoes the tricks that hide a word from a filter: look-alike letters and spacing out."""

from streamnb.features.characters import (
    LETTER,
    LOOKALIKE_MASK,
    LOOKALIKE_SHIFT,
    MARK,
    SOLO,
    SPACE,
    SYMBOL,
)
from streamnb.features.folding import ENTRY_MASK, code, kind
from streamnb.jit import Array, at, inline, routine

# Fewer spaced characters than these are more likely an abbreviation or a list.
_SPACED_SOLOS = 3
_SPACED_LETTERS = 4
_BLOCK = 32
LOOK_BEYOND = _BLOCK + 4  # `close_up` needs this much room after the text.


@routine
def restore_latin(characters: Array, count: int) -> None:
    """Respell words that mix Latin letters with look-alikes and nothing else.

    A word of another script has no Latin letter, so real Russian stays Russian.
    """
    stop = 0
    while stop < count:
        start = stop
        latin = foreign = False
        while stop < count and kind(characters[stop]) in (LETTER, MARK):
            letter = characters[stop]
            latin |= code(letter) < 0x80
            foreign |= (
                kind(letter) == LETTER and code(letter) > 0x7F and not letter & LOOKALIKE_MASK
            )
            stop += 1
        if latin and not foreign:
            for position in range(start, stop):
                place = (characters[position] & LOOKALIKE_MASK) >> LOOKALIKE_SHIFT
                if place:
                    characters[position] = (characters[position] & ~ENTRY_MASK) | (0x60 + place)
        stop += 1


@inline
def _alternates(characters: Array, position: int) -> bool:
    """Whether a separator at `position` comes again after one character of an unspaced script,
    or twice again, each time after one character of a word."""
    separator, between = characters[at(position)], kind(characters[at(position + 1)])
    thrice = code(separator) == code(characters[at(position + 4)])
    return bool(
        (code(separator) == code(characters[at(position + 2)]))
        & (kind(separator) >= SYMBOL)
        & (kind(separator) <= SPACE)
        & ((between == SOLO) | (thrice & (between < SOLO)))
    )


@inline
def _spaced_run(characters: Array, count: int, seed: int, floor: int) -> tuple[int, int]:
    """The first and last character of the run in which the separator at `seed` alternates."""
    separator = code(characters[seed])
    first, last = seed + 1, seed + 1
    while first - 2 >= floor and code(characters[first - 1]) == separator:
        first -= 2
    while last + 2 < count and code(characters[last + 1]) == separator:
        last += 2
    # The end of a longer word is no part of the run.
    if first > floor and max(kind(characters[first]), kind(characters[first - 1])) < SOLO:
        first += 2
    if last + 1 < count and max(kind(characters[last]), kind(characters[last + 1])) < SOLO:
        last -= 2
    return first, last


@inline
def _is_disguise(characters: Array, first: int, last: int) -> bool:
    solos = letters = 0
    for position in range(first, last + 1, 2):
        solos += kind(characters[position]) == SOLO
        letters += kind(characters[position]) == LETTER
    return solos >= _SPACED_SOLOS or letters >= _SPACED_LETTERS


@routine
def close_up(characters: Array, count: int) -> int:
    """Remove the separator from runs such as "f.r.e.e" and "代 开 发 票". Returns the new count."""
    kept = copied = seed = 0  # Characters before `copied` are final, and `kept` of them remain.
    for spare in range(count, count + LOOK_BEYOND):
        characters[spare] = 0
    while seed < count:
        found = False
        for offset in range(_BLOCK):  # No early exit, so that this loop is vectorised.
            found |= _alternates(characters, seed + offset)
        block_end = seed + _BLOCK
        seed = seed if found else block_end
        while seed < block_end:
            if not _alternates(characters, seed):
                seed += 1
                continue
            first, last = _spaced_run(characters, count, seed, copied)
            if _is_disguise(characters, first, last):
                kept = _move(characters, copied, first, 1, kept)
                kept = _move(characters, first, last + 1, 2, kept)
                copied = last + 1
            seed = max(seed + 1, last)
    return _move(characters, copied, count, 1, kept) if copied else count


@inline
def _move(characters: Array, start: int, stop: int, stride: int, target: int) -> int:
    for position in range(start, stop, stride):
        characters[target] = characters[position]
        target += 1
    return target
