"""Feature keys: 64-bit hashes whose lowest bits say what kind of feature they stand for.

Keys are part of the model file format. Tests pin their values.
"""

import secrets
from typing import Any

import numpy as np

from streamnb.jit import Array, inline, signed

Key = Any  # numpy.uint64, whose arithmetic wraps around

WORD, PREFIX, PHRASE, DIGITS, FRAGMENT, HOST, CATEGORY, NUMBER = range(8)

SEED = np.uint64(0x243F6A8885A308D3)

# Places keys in hash tables. It never changes a result, and being secret it keeps crafted
# keys from piling up in one place.
SALT = secrets.randbits(63) | 1

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MIXER = np.uint64(0xD6E8FEB86659FD93)
_KIND_BITS = np.uint64(7)
_HALF = np.uint64(32)


@inline
def step(state: Key, value: Any) -> Key:
    """Add one code point to a running hash, which starts from SEED."""
    return (state ^ np.uint64(value)) * _MULTIPLIER


@inline
def scramble(state: Key) -> Key:
    state = (state ^ (state >> _HALF)) * _MIXER
    return state ^ (state >> _HALF)


@inline
def join(state: Key, value: Any) -> Key:
    """Add a full 64-bit value to a running hash. Order matters."""
    return scramble(state) * _MULTIPLIER + np.uint64(value)


@inline
def finish(state: Key, kind: int) -> Key:
    return (scramble(state) & ~_KIND_BITS) | np.uint64(kind | 8)  # Never 0, which means no key.


@inline
def kind_of(key: Key) -> int:
    return signed(key & _KIND_BITS)


def kinds_of(keys: Array) -> Array:
    return keys & _KIND_BITS


@inline
def place(key: Key, salt: int, slots: int) -> int:
    """Where a hash table starts to look for a key."""
    return signed(((key * np.uint64(salt)) >> _HALF) * np.uint64(slots) >> _HALF)
