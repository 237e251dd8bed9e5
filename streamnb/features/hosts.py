"""The hosts of URLs and mail addresses, which tokens alone would break into common pieces."""

from streamnb.features import keys
from streamnb.features.buffers import Output, Scratch, emit
from streamnb.features.characters import DIGIT
from streamnb.features.folding import code, kind, origin
from streamnb.jit import Array, at, inline, routine, signed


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


@routine
def emit_hosts(scratch: Scratch, tokens: int, length: int, out: Output, count: int) -> int:
    """Each host after "//", "@" or "www.", without any "www.", and its last two labels."""
    characters, hashes = scratch.characters, scratch.tokens
    sign, slash, dot, www = _token(b"@"), _token(b"/"), _token(b"."), _token(b"www")
    stop, previous = 0, keys.SEED
    for token in range(tokens - 1):
        current, before, previous = hashes[at(token)], previous, hashes[at(token)]
        if not (
            (current == sign)
            | ((current == slash) & (before == slash))
            | ((current == dot) & (before == www))
        ):
            continue
        start = signed(scratch.stops[token])
        if start <= stop or hashes[token + 1] == www:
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
