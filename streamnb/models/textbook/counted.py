"""The base of the four textbook models for text and counts, and the kernel that scores them."""

import abc
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from streamnb.errors import ModelFileError, ModelFullError, SettingsError
from streamnb.features.buffers import COUNTED
from streamnb.features.extraction import Features
from streamnb.features.reader import Reader
from streamnb.features.words import Tokenizer, Words
from streamnb.jit import Array, at, kernel
from streamnb.models.sparse import SparseModel
from streamnb.settings import DEFAULT_MEMORY, at_least_zero, names, size_range
from streamnb.statistics import counts, walks
from streamnb.statistics.classes import Label
from streamnb.statistics.index import find_all, new_found
from streamnb.statistics.layout import Rows
from streamnb.statistics.maths import ALMOST_ZERO, quick_log

# How a count becomes evidence. Each formula is zero for a count of zero, so that scoring
# visits only the classes that a feature has met.
OCCURRENCES, PRESENCE, COMPLEMENT = range(3)


class Terms(NamedTuple):
    """A class scores `base + amount * unseen`, plus the evidence of its counts."""

    formula: int
    alpha: float
    base: Array
    unseen: Array  # For each unit of a feature that the class never met.
    weights: Array  # Of each class.


@kernel
def _score_counts(
    rows: Rows, terms: Terms, fixed: bool, features: Features, out: Array, known: Array
) -> None:
    found = new_found(features)
    alpha, log_alpha = terms.alpha, quick_log(terms.alpha)
    for number in range(len(out)):
        scores, start, stop = out[number], features.ends[number], features.ends[number + 1]
        find_all(rows, features.keys, start, stop, len(scores), found)
        amount = shared = 0.0
        for feature in range(stop - start):
            row, value = found.rows[at(feature)], features.values[at(start + feature)]
            if value <= 0 or not (fixed or counts.in_vocabulary(rows, row)):
                continue
            amount += value
            known[number] += rows.cells[at(row)].size > 0
            total = log_total = 0.0
            if terms.formula == COMPLEMENT:
                total = walks.total_count(rows, row)
                log_total = quick_log(total + alpha)
                shared -= value * log_total
            for cell in range(row + 1, row + 1 + rows.cells[at(row)].size):
                count, label = rows.cells[at(cell)].count, rows.cells[at(cell)].label
                if terms.formula == COMPLEMENT:
                    evidence = log_total - quick_log(total - count + alpha)
                else:
                    evidence = quick_log(count + alpha) - log_alpha
                if terms.formula == PRESENCE:
                    weight = terms.weights[label]
                    evidence -= quick_log((max(weight - count, 0) + alpha) / (weight + alpha))
                scores[label] += value * evidence
        for label in range(len(scores)):
            scores[label] += terms.base[label] + amount * terms.unseen[label] + shared


class CountedModel(SparseModel):
    """The settings are described in docs/models.md."""

    _NEGATIVES: ClassVar[bool] = False

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        ngrams: int | Sequence[int] | None = (1, 1),
        char_ngrams: int | Sequence[int] | None = None,
        stop_words: Iterable[str] | None = None,
        vocabulary: Iterable[str] | None = None,
        tokenizer: Tokenizer | None = None,
        text: str | Sequence[str] = ("text",),
        categorical: str | Sequence[str] | None = None,
        half_life: int | None = None,
        priors: Mapping[Label, float] | None = None,
        labels: Sequence[Label] | None = None,
        memory: int | str = DEFAULT_MEMORY,
    ) -> None:
        if isinstance(stop_words, str) or isinstance(vocabulary, str):
            raise SettingsError(
                "stop_words and vocabulary must be lists of words; none is built in"
            )
        self.alpha, self.ngrams, self.char_ngrams = alpha, ngrams, char_ngrams
        self.stop_words = names(stop_words) or None
        self.vocabulary = None if vocabulary is None else names(vocabulary)
        self.tokenizer, self.text, self.categorical = tokenizer, names(text), names(categorical)
        at_least_zero(alpha, "alpha")
        self._words = Words(
            size_range(ngrams, "ngrams"),
            size_range(char_ngrams, "char_ngrams"),
            self.stop_words or [],
            self.vocabulary,
            tokenizer,
        )
        reader = Reader(COUNTED, self.text, self.categorical, self._words, self._NEGATIVES)
        super().__init__(half_life, reader, priors, labels, memory)
        self._declared: Array | None = None

    @abc.abstractmethod
    def _terms(self) -> Terms: ...

    @property
    def _alpha(self) -> float:
        """In the units of the stored counts."""
        return float(self.alpha) * self._gain + ALMOST_ZERO

    def _to_learn(self, features: Features) -> Features:
        return features

    def _to_score(self, features: Features) -> Features:
        return self._to_learn(features)

    @property
    def vocabulary_size(self) -> int:
        self._settle()
        return self._vocabulary()

    def _vocabulary(self) -> int:
        return self._reader.dictionary_size or self._vocabulary_size

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {
            **self._words._asdict(),
            "alpha": float(self.alpha),
            "tokenizer": self.tokenizer is not None,
            "text": self.text,
            "categorical": self.categorical,
        }

    @classmethod
    def from_settings(cls, settings: dict[str, Any], **code: Any) -> Self:
        if settings.pop("tokenizer") != bool(code.get("tokenizer")):
            raise ModelFileError(
                "a model that was trained with a tokenizer, and no other, opens only from "
                "Python with streamnb.load(path, tokenizer=...)"
            )
        return cls(**settings, **code)

    def _table_changed(self) -> None:
        self._vocabulary_size = walks.count_vocabulary(self._table.rows)

    def _declare(self, columns: Array) -> None:
        if 4 * len(columns) > self._table.limit:  # Two cells each, and as much again for counts.
            raise ModelFullError(f"{len(columns):,} columns do not fit; raise memory")
        if columns is not self._declared:
            self._fill(lambda first: counts.pin(self._table.rows, columns, first))
            self._declared = columns

    def _learn(self, features: Features, labels: Array, weights: Array) -> None:
        features, totals = self._to_learn(features), self._classes.totals
        self._fill(
            lambda first: counts.add_messages(
                self._table.rows, totals, features, labels, weights, first
            )
        )

    def _unlearn(self, features: Features, label: int, weight: float, clock: int) -> None:
        super()._unlearn(self._to_learn(features), label, weight, clock)

    def _score(self, terms: Terms, features: Features, out: Array, known: Array) -> None:
        fixed = self._reader.dictionary_size > 0
        _score_counts(self._table.rows, terms, fixed, self._to_score(features), out, known)


@kernel
def once(features: Features) -> tuple[Array, Array, Array]:
    """The same features, with 1 for each value above zero and 0 for the others."""
    start, stop = features.ends[0], features.ends[-1]
    values = (features.values[start:stop] > 0).astype(np.float64)
    return features.keys[start:stop], values, features.ends - start
