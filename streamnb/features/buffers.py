"""What feature kernels read their settings from, and what they write into."""

import secrets
from typing import NamedTuple

import numpy as np

from streamnb.features.keys import Key
from streamnb.jit import Array, at, inline, routine, signed

# What a number in a dict or matrix means. CATEGORICAL precedes each value with its field's key.
BINNED, COUNTED, MEASURED, CATEGORICAL = range(4)

# Places keys in hash tables. It never changes a result, and being secret it keeps crafted
# keys from piling up in one place.
SALT = secrets.randbits(63) | 1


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
    hashes: Array  # The hash of each character's token, up to and including it.
    tokens: Array
    starts: Array
    stops: Array


@inline
def emit(out: Output, count: int, key: Key, value: float, first: int, last: int) -> None:
    """Write feature number `count`. Past the end it lands in the last place, and the caller
    tries again with more room."""
    spot = at(min(count, len(out.keys) - 1))
    out.keys[spot] = key
    out.values[spot] = value
    if len(out.spans):
        out.spans[spot, 1] = first
        out.spans[spot, 2] = last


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


@inline
def slots_for(features: int) -> int:
    """How many slots `merge_repeats` needs: sparse, so that collisions are rare."""
    return 4 * features + 8


@routine
def merge_repeats(out: Output, start: int, stop: int, slots: Array, salt: int) -> int:
    """Keep the first of each key in `start:stop`, with the sum of its values. Returns the end."""
    size = slots_for(stop - start)
    for slot in range(size):
        slots[at(slot)] = -1
    kept = start
    for position in range(start, stop):
        key, value = out.keys[at(position)], out.values[at(position)]
        out.keys[at(kept)] = key
        out.values[at(kept)] = 0.0
        slot = signed(((key * np.uint64(salt)) >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))
        while True:  # An empty slot stands for `kept`, so new and repeated keys take one path.
            first = kept if slots[at(slot)] < 0 else slots[at(slot)]
            if out.keys[at(first)] == key:
                break
            slot = slot + 1 if slot + 1 < size else 0
        slots[at(slot)] = first
        out.values[at(first)] += value
        if len(out.spans):
            for column in range(3):
                out.spans[kept, column] = out.spans[position, column]
        kept += first == kept
    return kept
