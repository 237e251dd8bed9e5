"""Features from the names and values of fields that are not text."""

import numpy as np

from streamnb.features import keys, packing
from streamnb.features.buffers import BINNED, CATEGORICAL, Output, emit
from streamnb.features.text.folding import decode
from streamnb.jit import Array, bits_of, inline, kernel, routine, signed

_MANTISSA_BITS = 52
_FINEST_LEVEL = 37  # Tells apart whole numbers up to 1e11, such as times in seconds.
_EXACT_INTEGERS = 2.0**53


@routine
def hash_string(data: bytes, start: int, stop: int) -> keys.Key:
    """Equal to the hash of the same word in a text, if the string is already folded."""
    state = keys.SEED
    while start < stop:
        point, start = decode(data, start)
        state = keys.step(state, point)
    return state


@routine
def hash_number(whole: int, number: float) -> keys.Key:
    """A whole number hashes as its decimal digits, so that 7, 7.0 and "7" are one category."""
    if whole == 0:
        if number != np.floor(number) or abs(number) > _EXACT_INTEGERS:
            return keys.join(keys.SEED, bits_of(number))
        whole = signed(number)
    state = keys.step(keys.SEED, ord("-")) if number < 0 else keys.SEED
    rest = np.uint64(-whole if number < 0 else whole)
    power, ten = np.uint64(1), np.uint64(10)
    while rest // power >= ten:
        power *= ten
    while power:
        state = keys.step(state, np.uint64(ord("0")) + rest // power % ten)
        power //= ten
    return state


@routine
def hash_item(data: bytes, position: int) -> tuple[keys.Key, int]:
    """The hash of a name or category, and the end of it."""
    kind, whole, number, end = packing.read(data, position)
    if kind == packing.STRING:
        return hash_string(data, end - whole, end), end
    if kind == packing.BOOLEAN:
        return hash_string(b"falsetrue", 5 * whole, 5 + 4 * whole), end
    if kind != packing.LIST:
        return hash_number(whole, number), end
    state = keys.SEED  # river names an n-gram by the tuple of its words.
    for _ in range(whole):
        _, length, _, end = packing.read(data, end)
        state = keys.join(state, hash_string(data, end - length, end))
    return state, end


@inline
def emit_category(meaning: int, name: keys.Key, value: keys.Key, out: Output, count: int) -> int:
    if meaning == CATEGORICAL:
        emit(out, count, keys.finish(name, keys.WORD), 1.0, -1, -1)
        count += 1
    emit(out, count, keys.finish(keys.join(name, value), keys.CATEGORY), 1.0, -1, -1)
    return count + 1


@inline
def _emit_bins(name: keys.Key, number: float, out: Output, count: int) -> int:
    """Ever narrower bins: the sign, the exponent and the first 0, 2, 4, 7, 10... bits after it.

    Bins are relative, so any scale works. Those past 4 bits resolve a narrow range far from
    zero, and stop once they hold the number exactly.
    """
    bits = bits_of(number + 0.0)  # Adding zero turns -0.0 into 0.0.
    exponent = ((bits >> _MANTISSA_BITS) & 0x7FF) - 1023
    level = 0
    while level <= _FINEST_LEVEL:
        dropped = _MANTISSA_BITS - level
        state = keys.join(keys.step(name, level), bits >> dropped)
        emit(out, count, keys.finish(state, keys.NUMBER), 1.0, -1, -1)
        count += 1
        if level >= max(4, exponent) and bits & ((1 << dropped) - 1) == 0:
            break
        level += 2 if level < 4 else 3
    return count


@inline
def emit_number(meaning: int, name: keys.Key, number: float, out: Output, count: int) -> int:
    if meaning == BINNED:
        return _emit_bins(name, number, out, count)
    if meaning == CATEGORICAL:
        return emit_category(meaning, name, hash_number(0, number), out, count)
    emit(out, count, keys.finish(name, keys.WORD), number, -1, -1)
    return count + 1


@kernel
def hash_names(data: bytes) -> tuple[Array, Array]:
    """The hash of each name in a packed list, and its key as a word."""
    _, count, _, position = packing.read(data, 0)
    hashes, words = np.empty(count, np.uint64), np.empty(count, np.uint64)
    for number in range(count):
        hashes[number], position = hash_item(data, position)
        words[number] = keys.finish(hashes[number], keys.WORD)
    return hashes, words
