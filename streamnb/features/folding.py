"""UTF-8 bytes to folded characters.

A folded character is an entry of the character table, with the offset of the byte that it came
from in the upper 32 bits.
"""

from typing import Any

from streamnb.features.characters import (
    CODE_MASK,
    CODE_POINTS,
    EXPANDS,
    INVISIBLE,
    KIND_SHIFT,
    MARK,
)
from streamnb.jit import Array, at, inline, routine, signed

ENTRY_MASK = (1 << 32) - 1
_MARKS_SORTED = 8  # Real text stacks fewer marks, and a bound keeps the sort linear.


@inline
def kind(character: Any) -> Any:
    return (character >> KIND_SHIFT) & 15


@inline
def code(character: Any) -> Any:
    return character & CODE_MASK


@inline
def origin(character: Any) -> Any:
    return character >> 32


@inline
def decode(data: bytes, position: int) -> tuple[int, int]:
    """The code point at `position` of valid UTF-8, and where the next one starts."""
    lead = signed(data[at(position)])
    if lead < 0x80:
        return lead, position + 1
    point = (lead << 6) | (data[at(position + 1)] & 63)
    if lead < 0xE0:
        return point & 0x7FF, position + 2
    point = (point << 6) | (data[at(position + 2)] & 63)
    if lead < 0xF0:
        return point & 0xFFFF, position + 3
    return ((point << 6) | (data[at(position + 3)] & 63)) & 0x1FFFFF, position + 4


@inline
def _place(characters: Array, count: int, character: int) -> int:
    """Append, keeping stacked marks sorted, so that equivalent spellings fold alike."""
    spot = count
    if kind(character) == MARK:
        while (
            spot > max(0, count - _MARKS_SORTED)
            and kind(characters[spot - 1]) == MARK
            and code(characters[spot - 1]) > code(character)
        ):
            characters[spot] = characters[spot - 1]
            spot -= 1
    characters[at(spot)] = character
    return count + 1


@inline
def append(table: Array, point: int, offset: int, characters: Array, count: int) -> int:
    """Append what one code point folds to. Returns the new count."""
    entry = table[at(point)]
    if kind(entry) < INVISIBLE:
        return _place(characters, count, entry | offset << 32)
    if kind(entry) == EXPANDS:
        part = CODE_POINTS + code(entry)
        while table[part]:
            count = _place(characters, count, table[part] | offset << 32)
            part += 1
    return count


@routine
def fold(table: Array, data: bytes, start: int, stop: int, characters: Array) -> int:
    """Fold `data[start:stop]` into `characters`. Returns how many there are."""
    count = 0
    position = start
    while position < stop:
        offset = position - start
        if data[at(position)] < 0x80:
            characters[at(count)] = table[data[at(position)]] | offset << 32
            count += 1
            position += 1
        else:
            point, position = decode(data, position)
            count = append(table, point, offset, characters, count)
    return count
