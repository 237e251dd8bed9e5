"""The default model's features of a text."""

from streamnb.features import keys
from streamnb.features.buffers import Output, Scratch, note_span
from streamnb.features.text.characters import DIGIT
from streamnb.features.text.folding import origin
from streamnb.features.text.tokens import STRIDE, span
from streamnb.jit import at, inline

_PREFIX_LENGTH = 4
_FEATURES_A_TOKEN = 4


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
def emit_recipe(scratch: Scratch, tokens: int, out: Output, count: int, explain: bool) -> int:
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
            first, last = span(scratch, token, token)
            for feature in range(count, count + _FEATURES_A_TOKEN):
                note_span(out, feature, first, last)
            if stop - start > _PREFIX_LENGTH:
                prefix_last = origin(scratch.characters[_prefix_end(scratch, token)])
                note_span(out, count + 1, first, prefix_last)
        count += 1 + (stop - start > _PREFIX_LENGTH)
        if scratch.kinds[at(start)] == 1 << DIGIT:
            out.keys[at(count)] = keys.finish(keys.step(keys.SEED, stop - start), keys.DIGITS)
            count += 1
        out.keys[at(count)] = scratch.keys[2, at(token)]
        if explain and token:
            note_span(out, count, *span(scratch, token - 1, token))
        count += token > 0
    return count
