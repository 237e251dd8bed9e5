"""What feature kernels read their settings from, and what they write into."""

from typing import NamedTuple

import numpy as np

from streamnb.features.keys import Key
from streamnb.jit import Array, allocator, at, inline

# What a number in a dict or matrix means. CATEGORICAL precedes each value with its field's key.
BINNED, COUNTED, MEASURED, CATEGORICAL = range(4)


class Reading(NamedTuple):
    """How a model reads messages. Each array of keys is sorted."""

    characters: Array
    text_fields: Array
    category_fields: Array
    stop_words: Array
    dictionary: Array  # Empty when any feature is welcome.
    numbers: int
    rich: bool = True  # The default model's recipe, in place of plain n-grams.
    min_words: int = 0
    max_words: int = 0
    min_characters: int = 0
    max_characters: int = 0
    max_stop_words: int = 0  # The most tokens in one stop word.


class Output(NamedTuple):
    keys: Array
    values: Array
    spans: Array  # (field, first byte, last byte) of each feature. Empty unless explaining.


class Scratch(NamedTuple):
    characters: Array
    kinds: Array  # A byte for each character, with the bit of its kind.
    hashes: Array  # The hash of each character's token, up to and including it.
    tokens: Array
    starts: Array
    stops: Array
    keys: Array  # Three for each token.


@allocator
def new_scratch(size: int) -> Scratch:
    # The allocator keeps one large block for the next call. Several it would give back to the
    # system, and touching fresh pages costs as much as reading the text.
    block = np.empty((9, size), np.uint64)
    characters, kinds = block[0].view(np.int64), block[1].view(np.uint8)
    starts, stops = block[4].view(np.int32), block[5].view(np.int32)
    return Scratch(characters, kinds, block[2], block[3], starts, stops, block[6:])


@inline
def note_span(out: Output, feature: int, first: int, last: int) -> None:
    out.spans[feature, 1], out.spans[feature, 2] = first, last


@inline
def emit(out: Output, count: int, key: Key, value: float, first: int, last: int) -> None:
    """Write feature number `count`. Past the end it lands in the last place, and the caller
    tries again with more room."""
    spot = at(min(count, len(out.keys) - 1))
    out.keys[spot] = key
    out.values[spot] = value
    if len(out.spans):
        note_span(out, spot, first, last)


@inline
def contains(sorted_keys: Array, key: Key) -> bool:
    low, high = 0, len(sorted_keys)
    while low < high:
        middle = (low + high) >> 1
        if sorted_keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low < len(sorted_keys) and sorted_keys[low] == key
