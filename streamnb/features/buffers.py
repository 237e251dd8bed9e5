"""What feature kernels read their settings from, and what they write into."""

from typing import NamedTuple

from streamnb.features.keys import Key, place
from streamnb.jit import Array, at, inline, routine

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
    return 3 * features + 8


@routine
def merge_repeats(out: Output, start: int, stop: int, seen: Array, salt: int, sums: bool) -> int:
    """Keep the first of each key in `start:stop`, with the sum of its values if `sums`. Returns
    the new end. `seen` is a hash set, and beside it the place of each of its keys."""
    size = slots_for(stop - start)
    for slot in range(size):
        seen[0, at(slot)] = 0
    kept = start
    for position in range(start, stop):
        key = out.keys[at(position)]
        slot = place(key, salt, size)
        # New and repeated keys take one path, as the processor cannot guess which is next.
        while min(seen[0, at(slot)], seen[0, at(slot)] ^ key):
            slot = slot + 1 if slot + 1 < size else 0
        is_new = seen[0, at(slot)] == 0
        seen[0, at(slot)] = out.keys[at(kept)] = key
        if sums:
            value, out.values[at(kept)] = out.values[at(position)], 0.0
            first = seen[1, at(slot)] = at(kept) if is_new else seen[1, at(slot)]
            out.values[first] += value
        if len(out.spans):
            for column in range(3):
                out.spans[kept, column] = out.spans[position, column]
        kept += is_new
    return kept
