"""The hosts of URLs and mail addresses, which tokens alone would break into common pieces."""

from streamnb.features import keys
from streamnb.features.buffers import Output, Scratch, emit
from streamnb.features.text.characters import DIGIT
from streamnb.features.text.folding import code, kind, origin
from streamnb.features.text.tokens import BLOCK, STRIDE
from streamnb.jit import Array, at, inline, signed
from streamnb.jit.machine import flagged, lowest_bit


@inline
def _token(text: bytes) -> keys.Key:
    state = keys.SEED
    for point in text:
        state = keys.step(state, point)
    return state


@inline
def _in_label(character: int) -> bool:
    return bool(kind(character) <= DIGIT or code(character) == ord("-"))


@inline
def _emit_host(characters: Array, start: int, stop: int, out: Output, count: int) -> int:
    state = keys.SEED
    for position in range(start, stop):
        state = keys.step(state, code(characters[position]))
    first, last = origin(characters[start]), origin(characters[stop - 1])
    emit(out, count, keys.finish(state, keys.HOST), 1.0, first, last)
    return count + 1


@inline
def _mark_openers(tokens: Array, count: int, marks: Array) -> None:
    """Mark each token that ends a "//", "@" or "www.", in a loop that is vectorised."""
    sign, slash, dot, www = _token(b"@"), _token(b"/"), _token(b"."), _token(b"www")
    marks[0] = tokens[0] == sign
    for token in range(1, count + 1 + (-count & (STRIDE - 1))):
        current, before = tokens[at(token)], tokens[at(token - 1)]
        doubled = (current == slash) & (before == slash)
        marks[at(token)] = (current == sign) | doubled | ((current == dot) & (before == www))


@inline
def emit_hosts(scratch: Scratch, tokens: int, length: int, out: Output, count: int) -> int:
    """Each host after "//", "@" or "www.", without any "www.", and its last two labels."""
    characters, marks = scratch.characters, scratch.kinds  # The kinds are no longer needed.
    _mark_openers(scratch.tokens, tokens, marks)
    stop = following = 0
    while following < tokens - 1:
        skipped = lowest_bit(flagged(marks, following, 1))
        following += min(skipped + 1, BLOCK)
        if skipped == BLOCK or following >= tokens:
            continue
        start = signed(scratch.stops[following - 1])
        if start <= stop or scratch.tokens[following] == _token(b"www"):
            continue
        stop = domain = last_label = start
        while stop < length and _in_label(characters[stop]):
            stop += 1
            dotted = stop + 1 < length and code(characters[stop]) == ord(".")
            if dotted and _in_label(characters[stop + 1]):
                stop += 1
                domain, last_label = last_label, stop
        if last_label > start:
            count = _emit_host(characters, start, stop, out, count)
            count = _emit_host(characters, domain, stop, out, count)
    return count
