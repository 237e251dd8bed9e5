"""The order of the passes over a text."""

from streamnb.features.buffers import Output, Reading, Scratch
from streamnb.features.text.characters import LOOKALIKE_MASK, PUNCTUATION, SPACE
from streamnb.features.text.disguises import close_up, restore_script
from streamnb.features.text.folding import fold
from streamnb.features.text.hosts import emit_hosts
from streamnb.features.text.markup import decode_entities, rejoin_words
from streamnb.features.text.ngrams import emit_fragments, emit_phrases
from streamnb.features.text.recipe import emit_recipe
from streamnb.features.text.tokens import scan, survey
from streamnb.jit import inline

_AMPERSAND, _ANGLE, _DOT = (1 << ord(character) for character in "&<.")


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
            count = emit_recipe(scratch, tokens, out, count, True)
        else:
            count = emit_recipe(scratch, tokens, out, count, False)
        return emit_hosts(scratch, tokens, length, out, count) if present & _DOT else count
    count = emit_phrases(reading, scratch, tokens, out, count)
    if reading.max_characters:
        count = emit_fragments(reading, scratch, length, out, count)
    return count
