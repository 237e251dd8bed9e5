"""A text to its features."""

from streamnb.features import keys
from streamnb.features.buffers import Output, Reading, Scratch, contains, emit, note_span
from streamnb.features.characters import DIGIT, LOOKALIKE_MASK, PUNCTUATION, SPACE
from streamnb.features.disguises import close_up, restore_script
from streamnb.features.folding import code, fold, kind, origin
from streamnb.features.hosts import emit_hosts
from streamnb.features.markup import decode_entities, rejoin_words
from streamnb.features.tokens import STRIDE, scan, survey
from streamnb.jit import at, inline, routine

_PREFIX_LENGTH = 4
_FEATURES_A_TOKEN = 4
_AMPERSAND, _ANGLE, _DOT = (1 << ord(character) for character in "&<.")


@inline
def _span(scratch: Scratch, first_token: int, last_token: int) -> tuple[int, int]:
    first = scratch.characters[at(scratch.starts[at(first_token)])]
    last = scratch.characters[at(scratch.stops[at(last_token)] - 1)]
    return origin(first), origin(last)


@inline
def _prefix_end(scratch: Scratch, token: int) -> int:
    return int(at(min(scratch.starts[at(token)] + _PREFIX_LENGTH, scratch.stops[at(token)]) - 1))


@inline
def _prepare_keys(scratch: Scratch, tokens: int) -> None:
    """The keys of each token, of its prefix and of its pair with the last, in a vectorised loop."""
    words, prefixes, pairs = scratch.keys[0], scratch.keys[1], scratch.keys[2]
    for token in range(tokens):
        prefixes[at(token)] = scratch.hashes[_prefix_end(scratch, token)]
    for token in range(tokens + (-tokens & (STRIDE - 1))):
        state, following = scratch.tokens[at(token)], scratch.tokens[at(token + 1)]
        words[at(token)] = keys.finish(state, keys.WORD)
        prefixes[at(token)] = keys.finish(prefixes[at(token)], keys.PREFIX)
        pairs[at(token + 1)] = keys.finish(keys.join(state, following), keys.PHRASE)


@inline
def _emit_recipe(scratch: Scratch, tokens: int, out: Output, count: int, explain: bool) -> int:
    """Each token, its prefix if it is long, its length if it is digits, and each adjacent pair.

    A prefix directly follows its word, which is how the guard against padding links them. This
    is the hottest loop, so it checks its room once, and writes no values, as each is 1.
    """
    if count + _FEATURES_A_TOKEN * tokens >= len(out.keys):
        return count + _FEATURES_A_TOKEN * tokens
    _prepare_keys(scratch, tokens)
    for token in range(tokens):
        start, stop = scratch.starts[at(token)], scratch.stops[at(token)]
        out.keys[at(count)] = scratch.keys[0, at(token)]
        out.keys[at(count + 1)] = scratch.keys[1, at(token)]
        if explain:
            first, last = _span(scratch, token, token)
            for feature in range(count, count + _FEATURES_A_TOKEN):
                note_span(out, feature, first, last)
            if stop - start > _PREFIX_LENGTH:
                note_span(
                    out, count + 1, first, origin(scratch.characters[_prefix_end(scratch, token)])
                )
        count += 1 + (stop - start > _PREFIX_LENGTH)
        if scratch.kinds[at(start)] == 1 << DIGIT:
            out.keys[at(count)] = keys.finish(keys.step(keys.SEED, stop - start), keys.DIGITS)
            count += 1
        out.keys[at(count)] = scratch.keys[2, at(token)]
        if explain and token:
            note_span(out, count, *_span(scratch, token - 1, token))
        count += token > 0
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


@inline
def _clean(reading: Reading, scratch: Scratch, length: int) -> tuple[int, int]:
    """Undo markup and disguises. Returns the new length, and what `survey` does."""
    characters, present = scratch.characters, survey(scratch, length)
    if present & _AMPERSAND:
        length = decode_entities(reading.characters, characters, length)
        present = survey(scratch, length)
    if present & _ANGLE and rejoin_words(characters, length):
        survey(scratch, length)
    closed = close_up(characters, scratch.kinds, length) if reading.rich else length
    if closed < length:
        survey(scratch, closed)
    if present & LOOKALIKE_MASK:
        restore_script(characters, closed)
    return closed, present


@inline
def emit_text(
    reading: Reading, data: bytes, start: int, stop: int, scratch: Scratch, out: Output, count: int
) -> int:
    """Append the features of the text `data[start:stop]`. Returns the new count."""
    length = fold(reading.characters, data, start, stop, scratch.characters)
    length, present = _clean(reading, scratch, length)
    tokens = scan(scratch, length, SPACE if reading.rich else PUNCTUATION)
    if reading.rich:
        if len(out.spans):  # Each call is compiled with its own constant.
            count = _emit_recipe(scratch, tokens, out, count, True)
        else:
            count = _emit_recipe(scratch, tokens, out, count, False)
        return emit_hosts(scratch, tokens, length, out, count) if present & _DOT else count
    count = emit_phrases(reading, scratch, tokens, out, count)
    if reading.max_characters:
        count = _emit_fragments(reading, scratch, length, out, count)
    return count
