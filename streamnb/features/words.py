"""The textbook models' choices about text, and the keys of their word lists."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from streamnb.errors import SettingsError
from streamnb.features.buffers import Reading
from streamnb.features.extraction import extract
from streamnb.features.fields import hash_names
from streamnb.features.keys import SALT
from streamnb.features.packing import pack
from streamnb.jit import Array
from streamnb.settings import MAX_NGRAM

Tokenizer = Callable[[str], Iterable[str]]


class Words(NamedTuple):
    ngrams: Sequence[int] | None
    char_ngrams: Sequence[int] | None
    stop_words: Sequence[str]
    vocabulary: Sequence[str] | None
    tokenizer: Tokenizer | None

    def apply(self, reading: Reading) -> tuple[Reading, int]:
        """The reading with these choices, and the size of its dictionary."""
        if self.char_ngrams and (self.tokenizer or self.vocabulary is not None):
            raise SettingsError("char_ngrams goes with neither a tokenizer nor a fixed vocabulary")
        if not (self.ngrams or self.char_ngrams) or self.vocabulary == []:
            raise SettingsError("these settings leave no features; give ngrams or char_ngrams")
        reading = reading._replace(rich=False)
        stop_words, _, longest_stop = self._keys(self.stop_words, reading)
        dictionary, terms, longest_term = self._keys(self.vocabulary or (), reading)
        low, high = (1, longest_term) if terms else self.ngrams or (0, 0)
        return reading._replace(
            stop_words=stop_words,
            max_stop_words=longest_stop,
            dictionary=dictionary,
            min_words=low,
            max_words=high,
            min_characters=(self.char_ngrams or (0, 0))[0],
            max_characters=(self.char_ngrams or (0, 0))[1],
        ), terms

    def _keys(self, terms: Sequence[str], reading: Reading) -> tuple[Array, int, int]:
        """The sorted keys of terms, how many distinct terms there are, and the most tokens in one.

        A term matches its tokens in a text, and itself as a token or as the key of a dict.
        """
        if not terms:
            return reading.dictionary, 0, 0
        literal = hash_names(pack(terms).data)[1]
        packed = pack([term.split() for term in terms] if self.tokenizer else terms)
        reading = reading._replace(min_words=1, max_words=1)
        _, counts, ends, _ = extract(reading, *packed, SALT, False)
        longest = int(np.diff(np.cumsum([0, *counts[: ends[-1]]])[ends]).max())
        if longest > MAX_NGRAM:
            raise SettingsError(f"a stop word or term may have at most {MAX_NGRAM} tokens")
        keys, _, ends, _ = extract(reading._replace(max_words=MAX_NGRAM), *packed, SALT, False)
        # A term's longest n-gram comes last, and is the whole of it.
        whole = np.where(np.diff(ends) > 0, keys[ends[1:] - 1], literal)
        return np.union1d(whole, literal), len(np.unique(whole)), max(longest, 1)
