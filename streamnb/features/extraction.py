"""Packed messages to features: the one path that every model reads through."""

from typing import NamedTuple

import numpy as np

from streamnb.features import packing, repeats
from streamnb.features.buffers import (
    BINNED,
    CATEGORICAL,
    Output,
    Reading,
    Scratch,
    contains,
    new_scratch,
)
from streamnb.features.fields import emit_category, emit_number, hash_item, hash_string
from streamnb.features.keys import SEED, Key
from streamnb.features.text.characters import GROWTH
from streamnb.features.text.emitting import emit_text
from streamnb.features.text.ngrams import emit_phrases
from streamnb.features.text.tokens import LOOK_BEYOND
from streamnb.jit import Array, inline, kernel, routine, signed


class Features(NamedTuple):
    """Message i owns `keys[ends[i]:ends[i + 1]]`, each key once.

    `values` has their counts or values, and is empty for the default model, where each is 1.
    """

    keys: Array
    values: Array
    ends: Array

    def part(self, messages: slice) -> "Features":
        return self._replace(ends=self.ends[messages.start : messages.stop + 1])

    def flat(self) -> slice:
        """The places in `keys` and `values` that are in use."""
        return slice(self.ends[0], self.ends[-1])


@routine
def widest(bounds: Array) -> int:
    """The largest step between neighbours."""
    most = 0
    for position in range(len(bounds) - 1):
        most = max(most, bounds[position + 1] - bounds[position])
    return most


@routine
def _emit_tokens(
    reading: Reading, data: bytes, position: int, scratch: Scratch, out: Output, count: int
) -> tuple[int, int]:
    """Features of a list of tokens. Its spans count tokens in place of bytes."""
    _, tokens, _, position = packing.read(data, position)
    for token in range(tokens):
        _, length, _, position = packing.read(data, position)
        scratch.tokens[token] = hash_string(data, position - length, position)
        scratch.characters[token] = token << 32
        scratch.starts[token], scratch.stops[token] = token, token + 1
    return emit_phrases(reading, scratch, tokens, out, count), position


@inline
def _emit_value(
    reading: Reading, name: Key, data: bytes, position: int, out: Output, count: int
) -> int:
    """Features of a field that is not text."""
    kind, _, number, _ = packing.read(data, position)
    if (
        kind == packing.STRING
        or (kind == packing.BOOLEAN and reading.numbers == BINNED)
        or reading.numbers == CATEGORICAL
        or contains(reading.category_fields, name)
    ):
        return emit_category(reading.numbers, name, hash_item(data, position)[0], out, count)
    return emit_number(reading.numbers, name, number, out, count)


@inline
def _emit_message(
    reading: Reading, data: bytes, position: int, scratch: Scratch, out: Output, count: int
) -> int:
    """A message that is no dict is read as one field of text."""
    kind, fields, _, first_name = packing.read(data, position)
    is_dict, name = kind == packing.MAP, SEED
    position = first_name if is_dict else position
    for field in range(fields if is_dict else 1):
        if is_dict:
            name, position = hash_item(data, position)
        kind, length, _, end = packing.read(data, position)
        first = count
        if kind == packing.LIST:
            count, end = _emit_tokens(reading, data, position, scratch, out, count)
        elif kind == packing.STRING and (not is_dict or contains(reading.text_fields, name)):
            count = emit_text(reading, data, end - length, end, scratch, out, count)
        elif kind != packing.MISSING:
            count = _emit_value(reading, name, data, position, out, count)
        for feature in range(first, min(count, len(out.spans))):
            out.spans[feature, 0] = field
        position = end
    return count


@inline
def _tidy(reading: Reading, out: Output, start: int, stop: int, seen: Array, salt: int) -> int:
    """Merge the repeats in one message, and keep to the dictionary. Returns the new end."""
    if reading.numbers == BINNED:  # Each call is compiled with its own constant.
        repeats.mark_repeats(out, start, stop, seen, salt, False)
    else:
        repeats.mark_repeats(out, start, stop, seen, salt, True)
    if len(reading.dictionary):
        repeats.mark_strangers(out, start, stop, reading.dictionary)
    return repeats.drop_marked(out, start, stop, reading.numbers != BINNED)


@kernel
def extract(
    reading: Reading, data: bytes, starts: Array, salt: int, explain: bool
) -> tuple[Array, Array, Array, Array]:
    """The fields of `Features` for the messages that begin at `starts`, and their spans."""
    size = GROWTH * widest(starts) + LOOK_BEYOND
    scratch = new_scratch(size)
    ends = np.zeros(len(starts), np.int64)
    room = starts[-1] - starts[0] + size  # Enough for text. Numbers and n-grams may need more.
    seen = np.empty((2, 0), np.uint64)
    while True:
        spans = np.zeros((room if explain else 0, 3), np.int32)
        both = np.empty((2, room), np.uint64)
        out = Output(both[0], both[1].view(np.float64), spans)
        count = signed(0)  # A plain 0 would have everything below compiled a second time.
        for message in range(len(starts) - 1):
            count = _emit_message(reading, data, starts[message], scratch, out, count)
            if count + 1 >= room:
                break
            slots = repeats.slots_for(count - ends[message])
            if seen.shape[1] < slots:
                seen = np.empty((2, 2 * slots), np.uint64)
            count = ends[message + 1] = _tidy(reading, out, ends[message], count, seen, salt)
        else:
            return out.keys, out.values[: 0 if reading.numbers == BINNED else room], ends, spans
        room = max(4 * room, count + 2)
