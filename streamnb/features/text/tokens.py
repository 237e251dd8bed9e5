"""Folded characters to tokens, without a branch that the processor would have to guess."""

from streamnb.features import keys
from streamnb.features.buffers import Scratch
from streamnb.features.text.characters import DIGIT, LETTER, LOOKALIKE_MASK
from streamnb.features.text.folding import code, kind, origin
from streamnb.jit import at, inline
from streamnb.jit.machine import flagged, lowest_bit

BLOCK = 64
LOOK_BEYOND = 2 * BLOCK  # The room needed after a text, which is read in whole blocks.
STRIDE = 32  # What a vectorised loop takes at once. Any remainder would go one by one.

_JOINING = 1 << LETTER | 1 << DIGIT


@inline
def survey(scratch: Scratch, length: int) -> int:
    """Fill `scratch.kinds`, also for four letters imagined after the text. Returns what rarer
    passes look for: the bit of each code point from 32 to 62, and any bits of look-alikes."""
    for spare in range(STRIDE + 4):
        scratch.characters[at(length + spare)] = 0
    entries = points = 0
    for position in range((length + STRIDE + 3) & -STRIDE):
        character = scratch.characters[at(position)]
        scratch.kinds[at(position)] = 1 << kind(character)
        entries, points = entries | character, points | 1 << min(code(character), 63)
    return entries & LOOKALIKE_MASK | points & ~LOOKALIKE_MASK  # Control codes have those bits.


@inline
def _after(bits: int, earlier: int) -> int:
    """The places that follow those of `bits`, given the bits of the block before."""
    return bits << 1 | (earlier < 0)


@inline
def _find_bounds(scratch: Scratch, length: int, silent: int) -> int:
    begun = ended = letters = digits = counted = 0
    for block in range(0, length + 1, BLOCK):
        inside = -1 if length - block >= BLOCK else ~(-1 << (length - block))
        last_letters, last_digits, last_counted = letters, digits, counted
        letters = flagged(scratch.kinds, block, 1 << LETTER) & inside
        digits = flagged(scratch.kinds, block, 1 << DIGIT) & inside
        counted = flagged(scratch.kinds, block, (1 << silent) - 1) & inside
        joins = letters & _after(letters, last_letters) | digits & _after(digits, last_digits)
        starts, stops = counted & ~joins, _after(counted, last_counted) & ~joins
        while starts | stops:
            scratch.starts[at(begun)] = block + lowest_bit(starts)
            scratch.stops[at(ended)] = block + lowest_bit(stops)
            begun, ended = begun + (starts != 0), ended + (stops != 0)
            starts, stops = starts & (starts - 1), stops & (stops - 1)
    return begun


@inline
def _hash_next(scratch: Scratch, position: int, state: keys.Key, last: int) -> tuple[keys.Key, int]:
    current = scratch.kinds[at(position)]
    state = keys.step(
        state if current & last else keys.SEED, code(scratch.characters[at(position)])
    )
    scratch.hashes[at(position)] = state
    return state, current & _JOINING


@inline
def scan(scratch: Scratch, length: int, silent: int) -> int:
    """Find and hash the tokens of a surveyed text. Kinds from `silent` on only separate them."""
    count = _find_bounds(scratch, length, silent)
    # Each step of a hash waits for the last, so two halves of the text go side by side. If the
    # second starts inside a token, the first puts that right.
    middle = scratch.starts[at(count // 2)] if count else 0
    steps = max(middle, length - middle)
    first, second = (keys.SEED, 0), (keys.SEED, 0)
    for position in range(steps):
        second = _hash_next(scratch, length - steps + position, second[0], second[1])
        first = _hash_next(scratch, position, first[0], first[1])
    for token in range(count):
        scratch.tokens[at(token)] = scratch.hashes[at(scratch.stops[at(token)] - 1)]
    return count


@inline
def span(scratch: Scratch, first_token: int, last_token: int) -> tuple[int, int]:
    """The first and last byte that some tokens came from."""
    first = scratch.characters[at(scratch.starts[at(first_token)])]
    last = scratch.characters[at(scratch.stops[at(last_token)] - 1)]
    return origin(first), origin(last)
