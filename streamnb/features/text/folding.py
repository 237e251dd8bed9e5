"""UTF-8 bytes to folded characters.

A folded character is an entry of the character table, with the offset of the byte that it came
from in the upper 32 bits.
"""

from typing import Any

from streamnb.features.text.characters import (
    CODE_MASK,
    CODE_POINTS,
    EXPANDS,
    INVISIBLE,
    KIND_SHIFT,
    MARK,
    SPACE,
)
from streamnb.jit import Array, at, inline, signed

ENTRY_MASK = (1 << 32) - 1
_BEYOND_ASCII = ~0x7F7F7F7F7F7F7F7F
_MADE_UP_POINTS = CODE_MASK - CODE_POINTS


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
    """Append a character. A mark turns the one before it into a made-up code point, by a sum,
    so that composed and decomposed spellings and any order of marks fold alike."""
    if kind(character) != MARK:
        characters[at(count)] = character
        return count + 1
    if count and kind(characters[count - 1]) != SPACE:
        base, mark = code(characters[count - 1]), code(character)
        start = base - CODE_POINTS if base >= CODE_POINTS else base * 7919
        made_up = CODE_POINTS + (start + mark * (mark * mark % 65521 + 1)) % _MADE_UP_POINTS
        characters[count - 1] += made_up - base
    return count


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


@inline
def eight_bytes(data: bytes, position: int) -> int:
    word = 0
    for offset in range(8):  # Compiles to one load.
        word |= signed(data[at(position + offset)]) << (8 * offset)
    return word


@inline
def fold(table: Array, data: bytes, start: int, stop: int, characters: Array) -> int:
    """Fold `data[start:stop]` into `characters`. Returns how many there are."""
    count = 0
    position = start
    while position < stop:
        offset = position - start
        if position + 8 <= stop and not eight_bytes(data, position) & _BEYOND_ASCII:
            for step in range(8):
                entry = table[data[at(position + step)]]
                characters[at(count + step)] = entry + ((offset + step) << 32)
            count += 8
            position += 8
        elif data[at(position)] < 0x80:
            characters[at(count)] = table[data[at(position)]] | offset << 32
            count += 1
            position += 1
        else:
            point, position = decode(data, position)
            count = append(table, point, offset, characters, count)
    return count
