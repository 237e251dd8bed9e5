"""Leaves each feature of a message once. Features to drop first get the key 0."""

from streamnb.features.buffers import Output, contains
from streamnb.features.keys import place
from streamnb.jit import Array, at, inline


@inline
def slots_for(features: int) -> int:
    """How many slots `mark_repeats` needs: sparse, so that collisions are rare."""
    return min(10 * features, 3 * features + 1024) + 8


@inline
def mark_repeats(out: Output, start: int, stop: int, seen: Array, salt: int, sums: bool) -> None:
    """Spare the first of each key, with the sum of its values if `sums`. `seen` is a hash set,
    and beside it the place of each of its keys."""
    size = slots_for(stop - start)
    for slot in range(size):
        seen[0, at(slot)] = 0
    for position in range(start, stop):
        key = out.keys[at(position)]
        slot = place(key, salt, size)
        # New and repeated keys take one path, as the processor cannot guess which is next.
        while min(seen[0, at(slot)], seen[0, at(slot)] ^ key):
            slot = slot + 1 if slot + 1 < size else 0
        held, seen[0, at(slot)] = seen[0, at(slot)], key
        out.keys[at(position)] = key ^ held
        if sums:
            value, out.values[at(position)] = out.values[at(position)], 0.0
            first = seen[1, at(slot)] = seen[1, at(slot)] if held else at(position)
            out.values[first] += value


@inline
def mark_strangers(out: Output, start: int, stop: int, dictionary: Array) -> None:
    for position in range(start, stop):
        if not contains(dictionary, out.keys[position]):
            out.keys[position] = 0


@inline
def drop_marked(out: Output, start: int, stop: int, with_values: bool) -> int:
    """Returns the new end."""
    kept = start
    for position in range(start, stop if with_values or len(out.spans) else start):
        out.values[at(kept)] = out.values[at(position)]
        for column in range(3 if len(out.spans) else 0):
            out.spans[kept, column] = out.spans[position, column]
        kept += out.keys[at(position)] != 0
    kept = start
    for position in range(start, stop):
        key = out.keys[at(kept)] = out.keys[at(position)]
        kept += key != 0
    return kept
