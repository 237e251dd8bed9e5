"""Folded characters to tokens, and tokens to features."""

from streamnb.features import keys
from streamnb.features.buffers import Output, Reading, Scratch, contains, emit
from streamnb.features.characters import DIGIT, LOOKALIKE_MASK, PUNCTUATION, SOLO, SPACE
from streamnb.features.disguises import close_up, restore_script
from streamnb.features.folding import code, fold, kind, origin
from streamnb.features.hosts import emit_hosts
from streamnb.features.markup import decode_entities, rejoin_words
from streamnb.jit import Array, at, inline, routine

_PREFIX_LENGTH = 4

_AMPERSAND, _ANGLE, _HOST, _LOOKALIKE = 1, 2, 4, 8


@routine
def _survey(characters: Array, length: int) -> int:
    """Which of the rarer passes a text needs. This one is vectorised, and they are not."""
    present = previous = 0
    for position in range(length):
        character = characters[at(position)]
        point = code(character)
        doubled = (point == code(previous)) & ((point == ord("/")) | (point == ord("w")))
        present |= (
            (point == ord("&")) * _AMPERSAND
            | (point == ord("<")) * _ANGLE
            | (doubled | (point == ord("@"))) * _HOST
            | (character & LOOKALIKE_MASK != 0) * _LOOKALIKE
        )
        previous = character
    return present


@routine
def _scan(scratch: Scratch, length: int, silent: int) -> int:
    """Find and hash tokens. Characters of kinds `silent` to SPACE only separate them.

    The loop has no branches, since the processor cannot guess where words end.
    """
    count = 0
    previous = SPACE
    state = keys.SEED
    for position in range(length):
        character = scratch.characters[at(position)]
        current = kind(character)
        joins = (current == previous) & (current < SOLO)
        state = keys.step(state if joins else keys.SEED, code(character))
        scratch.hashes[at(position)] = state
        counted = current < silent
        scratch.starts[at(count)] = position
        count += counted & (not joins)
        scratch.stops[at(count - counted)] = position + 1
        previous = current
    for token in range(count):
        scratch.tokens[at(token)] = scratch.hashes[at(scratch.stops[at(token)] - 1)]
    return count


@inline
def _span(scratch: Scratch, first_token: int, last_token: int) -> tuple[int, int]:
    first = scratch.characters[at(scratch.starts[at(first_token)])]
    last = scratch.characters[at(scratch.stops[at(last_token)] - 1)]
    return origin(first), origin(last)


@routine
def _emit_recipe(scratch: Scratch, tokens: int, out: Output, count: int) -> int:
    """Each token, its prefix if it is long, its length if it is digits, and each adjacent pair.

    A prefix directly follows its word, which is how the guard against padding links them.
    """
    for token in range(tokens):
        start, stop = scratch.starts[at(token)], scratch.stops[at(token)]
        state = scratch.tokens[at(token)]
        first, last = _span(scratch, token, token)
        emit(out, count, keys.finish(state, keys.WORD), 1.0, first, last)
        cut = at(min(start + _PREFIX_LENGTH, stop) - 1)
        prefix = keys.finish(scratch.hashes[cut], keys.PREFIX)
        emit(out, count + 1, prefix, 1.0, first, origin(scratch.characters[cut]))
        count += 1 + (stop - start > _PREFIX_LENGTH)
        if kind(scratch.characters[at(start)]) == DIGIT:
            length = keys.finish(keys.step(keys.SEED, stop - start), keys.DIGITS)
            emit(out, count, length, 1.0, first, last)
            count += 1
        if token:
            pair = keys.finish(keys.join(scratch.tokens[at(token - 1)], state), keys.PHRASE)
            emit(out, count, pair, 1.0, _span(scratch, token - 1, token)[0], last)
            count += 1
    return count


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
            first, last = _span(scratch, token, token + size - 1)
            emit(out, count, _phrase_key(scratch, token, size), 1.0, first, last)
            count += 1
    return count


@routine
def _emit_fragments(
    reading: Reading, scratch: Scratch, length: int, out: Output, count: int
) -> int:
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


@routine
def emit_text(
    reading: Reading, data: bytes, start: int, stop: int, scratch: Scratch, out: Output, count: int
) -> int:
    """Append the features of the text `data[start:stop]`. Returns the new count."""
    length = fold(reading.characters, data, start, stop, scratch.characters)
    present = _survey(scratch.characters, length)
    if present & _AMPERSAND:
        length = decode_entities(reading.characters, scratch.characters, length)
        present = _survey(scratch.characters, length)
    if present & _ANGLE:
        rejoin_words(scratch.characters, length)
    if reading.rich:
        length = close_up(scratch.characters, length)
    if present & _LOOKALIKE:
        restore_script(scratch.characters, length)
    tokens = _scan(scratch, length, SPACE if reading.rich else PUNCTUATION)
    if reading.rich:
        count = _emit_recipe(scratch, tokens, out, count)
        return emit_hosts(scratch, tokens, length, out, count) if present & _HOST else count
    count = emit_phrases(reading, scratch, tokens, out, count)
    if reading.max_characters:
        count = _emit_fragments(reading, scratch, length, out, count)
    return count
