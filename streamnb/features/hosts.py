"""The hosts of URLs and mail addresses, which tokens alone would break into common pieces."""

from streamnb.features import keys
from streamnb.features.buffers import Output, emit
from streamnb.features.characters import DIGIT, MARK
from streamnb.features.folding import code, kind, origin
from streamnb.jit import Array, at, inline, routine, signed


@inline
def _spells(characters: Array, stop: int, text: bytes) -> bool:
    """Whether the characters before `stop` are this text."""
    start = stop - len(text)
    same = 0
    while start >= 0 and same < len(text) and code(characters[start + same]) == text[same]:
        same += 1
    return same == len(text)


@inline
def _in_label(character: int) -> bool:
    return bool(kind(character) <= DIGIT or kind(character) == MARK or code(character) == ord("-"))


@inline
def _emit_host(characters: Array, start: int, stop: int, out: Output, count: int) -> int:
    state = keys.SEED
    for position in range(start, stop):
        state = keys.step(state, code(characters[position]))
    first, last = origin(characters[start]), origin(characters[stop - 1])
    emit(out, count, keys.finish(state, keys.HOST), 1.0, first, last)
    return count + 1


@routine
def emit_hosts(characters: Array, length: int, out: Output, count: int) -> int:
    """Each host after "://", "@" or "www.", without any "www.", and its last two labels."""
    start = signed(1)
    while start < length:
        before = code(characters[at(start - 1)])
        if not (
            before == ord("@")
            or (before == ord("/") and _spells(characters, start, b"://"))
            or (before == ord(".") and _spells(characters, start, b"www."))
        ) or (start + 4 <= length and _spells(characters, start + 4, b"www.")):
            start += 1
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
        start = stop + 1
    return count
