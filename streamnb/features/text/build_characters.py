"""Rebuilds `characters.npz`. Doing so with newer data changes the model file format.

    pip install '.[characters]' && python -m streamnb.features.text.build_characters

The sources are the Unicode Character Database (through unicodedata2 and regex), Unicode's
confusables (through confusable-homoglyphs) and OpenCC's table of traditional Chinese.
"""

import numpy as np
import opencc
import regex
import unicodedata2
from confusable_homoglyphs.confusables import confusables_data

from streamnb.features.text import characters

_UNSPACED = [
    "Han",
    "Hiragana",
    "Katakana",
    "Bopomofo",
    "Hangul",
    "Yi",
    "Thai",
    "Lao",
    "Khmer",
    "Myanmar",
]
# Lines, strokes and frames around letters, and Arabic stretching, hide words as ignorables do.
_DECORATIONS = r"\u0305\u0332-\u0338\u033f\u0488\u0489\u0640\u20d0-\u20f0"
_FANCY_LETTER = regex.compile(
    r"(?:NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER|LATIN LETTER SMALL CAPITAL) ([A-Z])"
)
_KINDS = [
    (characters.INVISIBLE, rf"[\p{{Default_Ignorable_Code_Point}}\p{{Cf}}{_DECORATIONS}]"),
    (characters.SPACE, r"[\p{White_Space}\p{Cc}\u2800]"),
    (characters.MARK, r"[\p{M}\p{Hangul_Syllable_Type=V}\p{Hangul_Syllable_Type=T}]"),
    (characters.DIGIT, r"\p{Nd}"),
    (characters.PUNCTUATION, r"\p{P}"),
    (characters.SOLO, "[ー" + "".join(rf"\p{{Script={name}}}" for name in _UNSPACED) + "]"),
    (characters.LETTER, r"\p{L}"),
    (characters.SYMBOL, r"(?s)."),
]
_PATTERNS = [(kind, regex.compile(pattern)) for kind, pattern in _KINDS]
_HAN = regex.compile(r"\p{Script=Han}")
_SIMPLIFIER = opencc.OpenCC("t2s")


def kind_of(character: str) -> int:
    return next(kind for kind, pattern in _PATTERNS if pattern.match(character))


def fold(character: str) -> str:
    """Compatibility decomposition, case folding and simplified Chinese, until nothing changes."""
    if fancy := _FANCY_LETTER.fullmatch(unicodedata2.name(character, "")):
        return str(fancy[1]).lower()
    folded = unicodedata2.normalize("NFKD", character).casefold().replace("i\u0307", "i")
    if _HAN.match(folded):
        folded = "".join(map(_SIMPLIFIER.convert, folded))
    return character if folded == character else "".join(map(fold, folded))


def latin_lookalike(character: str) -> int:
    """The place in the alphabet of the Latin letter that a character passes for, or 0."""
    for form in (character, character.upper()):
        for other in (entry["c"] for entry in confusables_data.get(form, ())):
            if len(other) == 1 and other.isascii() and other.isalpha():
                # Unicode files every upright stroke under l, but a capital one passes for I.
                letter = "i" if other == "l" and form.isupper() else other.lower()
                return ord(letter) - ord("a") + 1
    return 0


def entry_of(folded: str, original: str) -> int:
    kind = kind_of(folded)
    foreign = kind == characters.LETTER and not folded.isascii() and folded != "ı"  # Turkish
    lookalike = (latin_lookalike(original) or latin_lookalike(folded)) if foreign else 0
    return ord(folded) | kind << characters.KIND_SHIFT | lookalike << characters.LOOKALIKE_SHIFT


def build() -> list[int]:
    table: list[int] = []
    expansions: list[int] = []
    for character in map(chr, range(characters.CODE_POINTS)):
        folded = "".join(c for c in fold(character) if kind_of(c) != characters.INVISIBLE)
        size = len(character.encode(errors="surrogatepass"))
        if not folded or len(folded) > characters.GROWTH * size:
            folded = character
        if len(folded) == 1:
            table.append(entry_of(folded, character))
        else:
            table.append(len(expansions) | characters.EXPANDS << characters.KIND_SHIFT)
            expansions += [*(entry_of(c, c) for c in folded), 0]
    return table + expansions


if __name__ == "__main__":
    np.savez_compressed(characters.PATH, steps=np.diff(build(), prepend=0).astype("<i4"))
