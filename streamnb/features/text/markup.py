"""Reads HTML as a person sees it, without dropping anything: tags stay on as tokens."""

from html.entities import name2codepoint

import numpy as np

from streamnb.features.text.characters import CODE_POINTS, SOLO
from streamnb.features.text.folding import append, code, kind, origin
from streamnb.jit import Array, at, inline, routine, signed

_LONGEST_NAME = 10
_LONGEST_TAGS = 400  # Inside one word. The bound keeps the work linear.

# Names are read as numbers in base 36. HTML 4's list of entities is final, so it cannot make
# features depend on the Python version.
_POINTS = {int(name, 36): point for name, point in sorted(name2codepoint.items())}
_POINTS[int("apos", 36)] = ord("'")
_ENTITIES = np.array(sorted(_POINTS.items()))
_BREAKS = (
    "address article blockquote body br button caption center dd div dl dt footer form h1 h2 h3 "
    "h4 h5 h6 head header hr html img input li nav ol option p pre script section select style "
    "table tbody td textarea th thead title tr ul"
)
_BREAKING_TAGS = np.array(sorted((int(name, 36), 1) for name in _BREAKS.split()))


@inline
def _look_up(pairs: Array, name: int) -> int:
    low, high = 0, len(pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if pairs[middle, 0] < name else (low, middle)
    return int(pairs[low, 1]) if pairs[low, 0] == name else 0


@routine
def _read_number(characters: Array, position: int, count: int, base: int) -> tuple[int, int]:
    value = 0
    for _ in range(min(_LONGEST_NAME, count - position)):
        point = code(characters[position])
        digit = point - 48 if 48 <= point <= 57 else point - 87 if 97 <= point <= 122 else base
        if digit >= base:
            break
        value, position = value * base + digit, position + 1
    return value, position


@inline
def _is(characters: Array, position: int, count: int, point: int) -> bool:
    return position < count and bool(code(characters[position]) == point)


@routine
def _read_entity(characters: Array, start: int, count: int) -> tuple[int, int]:
    """The code point of the entity whose ampersand is at `start`, or 0, and the end of it."""
    if _is(characters, start + 1, count, ord("#")):
        hexadecimal = _is(characters, start + 2, count, ord("x"))
        point, stop = _read_number(characters, start + 2 + hexadecimal, count, 10 + 6 * hexadecimal)
        return point * (point < CODE_POINTS), stop + _is(characters, stop, count, ord(";"))
    name, stop = _read_number(characters, start + 1, count, 36)
    return _look_up(_ENTITIES, name) * _is(characters, stop, count, ord(";")), stop + 1


@inline
def _next(characters: Array, position: int, count: int, point: int) -> int:
    while position < count and code(characters[at(position)]) != point:
        position += 1
    return position


@routine
def decode_entities(table: Array, characters: Array, count: int) -> int:
    """Returns the new count. No entity is shorter than what it folds to."""
    kept = position = _next(characters, signed(0), count, ord("&"))
    while position < count:
        point, stop = _read_entity(characters, position, count)
        if point:
            kept, position = (
                append(table, point, origin(characters[position]), characters, kept),
                stop,
            )
        else:
            characters[at(kept)] = characters[at(position)]
            kept, position = kept + 1, position + 1
        while position < count and code(characters[at(position)]) != ord("&"):
            characters[at(kept)] = characters[at(position)]
            kept, position = kept + 1, position + 1
    return kept


@routine
def _skip_inline_tags(characters: Array, start: int, count: int) -> int:
    """The end of the comments and tags at `start` that a reader would not see."""
    count = min(count, start + _LONGEST_TAGS)
    while _is(characters, start, count, ord("<")):
        name = start + 1 + _is(characters, start + 1, count, ord("/"))
        value, stop = _read_number(characters, name, count, 36)
        if _look_up(_BREAKING_TAGS, value) or not (value or _is(characters, name, count, ord("!"))):
            break
        while stop < count and code(characters[stop]) not in (ord("<"), ord(">")):
            stop += 1
        if not _is(characters, stop, count, ord(">")):
            break
        start = stop + 1
    return start


@inline
def _reverse(characters: Array, start: int, stop: int) -> None:
    for step in range((stop - start) // 2):
        low, high = start + step, stop - 1 - step
        characters[low], characters[high] = characters[high], characters[low]


@routine
def rejoin_words(characters: Array, count: int) -> bool:
    """Move tags from inside a word to its end, "fr<b>ee" to "free<b>". Returns whether any."""
    moved, start = False, _next(characters, signed(1), count, ord("<"))
    while start < count:
        if kind(characters[at(start - 1)]) <= SOLO:
            stop = resumes = _skip_inline_tags(characters, start, count)
            while stop < count and kind(characters[stop]) <= SOLO and resumes > start:
                stop += 1
            if stop > resumes:
                _reverse(characters, start, resumes)
                _reverse(characters, resumes, stop)
                _reverse(characters, start, stop)
                moved = True
        start = _next(characters, start + 1, count, ord("<"))
    return moved
