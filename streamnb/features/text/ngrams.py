"""The textbook models' features of a text."""

from streamnb.features import keys
from streamnb.features.buffers import Output, Reading, Scratch, contains, emit
from streamnb.features.text.characters import SPACE
from streamnb.features.text.folding import code, kind, origin
from streamnb.features.text.tokens import span
from streamnb.jit import at, inline, routine


@inline
def _phrase_key(scratch: Scratch, token: int, size: int) -> keys.Key:
    state = scratch.tokens[at(token)]
    for following in range(token + 1, token + size):
        state = keys.join(state, scratch.tokens[at(following)])
    return keys.finish(state, keys.WORD if size == 1 else keys.PHRASE)


@routine
def _drop_stop_words(reading: Reading, scratch: Scratch, tokens: int) -> int:
    kept = token = 0
    while token < tokens:
        size = min(reading.max_stop_words, tokens - token)
        while size and not contains(reading.stop_words, _phrase_key(scratch, token, size)):
            size -= 1
        if not size:
            scratch.tokens[kept] = scratch.tokens[token]
            scratch.starts[kept], scratch.stops[kept] = scratch.starts[token], scratch.stops[token]
            kept += 1
        token += max(size, 1)
    return kept


@routine
def emit_phrases(reading: Reading, scratch: Scratch, tokens: int, out: Output, count: int) -> int:
    """Word n-grams, without stop words."""
    if len(reading.stop_words):
        tokens = _drop_stop_words(reading, scratch, tokens)
    for size in range(max(reading.min_words, 1), min(reading.max_words, tokens) + 1):
        for token in range(tokens - size + 1):
            first, last = span(scratch, token, token + size - 1)
            emit(out, count, _phrase_key(scratch, token, size), 1.0, first, last)
            count += 1
    return count


@routine
def emit_fragments(reading: Reading, scratch: Scratch, length: int, out: Output, count: int) -> int:
    """Character n-grams, with each run of white space as one space."""
    characters = scratch.characters
    kept = 0
    for position in range(length):
        if kind(characters[position]) != SPACE:
            characters[kept] = characters[position]
            kept += 1
        elif kept and code(characters[kept - 1]) != 0x20:
            characters[kept] = origin(characters[position]) << 32 | 0x20
            kept += 1
    for start in range(kept):
        state = keys.SEED
        for stop in range(start, min(start + reading.max_characters, kept)):
            state = keys.step(state, code(characters[at(stop)]))
            if stop - start + 1 >= reading.min_characters:
                first, last = origin(characters[at(start)]), origin(characters[at(stop)])
                emit(out, count, keys.finish(state, keys.FRAGMENT), 1.0, first, last)
                count += 1
    return count
