"""What identifies an example in the ledger: its id and its content, together."""

import numpy as np

from streamnb.features import keys, packing
from streamnb.features.fields import hash_item
from streamnb.features.text.folding import eight_bytes
from streamnb.jit import Array, at, bits_of, kernel, routine, signed


@routine
def _hash_bytes(data: bytes, start: int, stop: int) -> keys.Key:
    state = keys.step(keys.SEED, stop - start)
    while start + 8 <= stop:
        state = keys.step(state ^ (state >> np.uint64(32)), eight_bytes(data, start))
        start += 8
    for position in range(start, stop):
        state = keys.step(state, data[at(position)])
    return state


@routine
def _hash_content(data: bytes, start: int, stop: int) -> keys.Key:
    """The order of fields, missing values and the type of a number make no difference, and a
    string is the same as a dict that has only "text"."""
    kind, fields, _, position = packing.read(data, start)
    if kind != packing.MAP:
        text = hash_item(b"\xa4text", signed(0))[0]
        return keys.scramble(keys.join(text, _hash_bytes(data, start, stop)))
    total = np.uint64(0)
    for _ in range(fields):
        name, start = hash_item(data, position)
        kind, tokens, number, position = packing.read(data, start)
        for _ in range(tokens if kind == packing.LIST else 0):
            position = packing.read(data, position)[3]
        if kind in (packing.INTEGER, packing.FLOAT) and abs(number) < 2**53:
            total += keys.scramble(keys.join(name, bits_of(number)))
        elif kind != packing.MISSING:
            total += keys.scramble(keys.join(name, _hash_bytes(data, start, position)))
    return total


@kernel
def identify(data: bytes, starts: Array, ids: bytes) -> Array:
    """A key for each packed message and its packed id, or 0 where the id is missing."""
    found = np.zeros(len(starts) - 1, np.uint64)
    position = packing.read(ids, signed(0))[3]
    for number in range(len(found)):
        missing = packing.read(ids, position)[0] == packing.MISSING
        name, position = hash_item(ids, position)
        if not missing:
            content = _hash_content(data, starts[number], starts[number + 1])
            found[number] = keys.finish(keys.join(name, content), keys.WORD)
    return found
