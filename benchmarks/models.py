"""streamnb and its peers behind the same verbs, each set up for speed.

The peers keep their quickest tokenizers, although those leave Chinese sentences whole. Their
`predict_many` gives a row of probabilities for each text, in the order of `classes`. Each imports
its library itself, so that a peer's process holds no other.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np


class StreamNB:
    def __init__(self, classes: Sequence[str]) -> None:
        import streamnb

        model = streamnb.Classifier()
        self.learn_one, self.predict_one = model.learn_one, model.predict_proba_one
        self.learn_many, self.predict_many = model.learn_many, model.predict_proba_many


class ScikitLearn:
    """Batches only: a call costs as much as hundreds of messages."""

    def __init__(self, classes: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import HashingVectorizer
        from sklearn.naive_bayes import MultinomialNB

        self._classes = classes
        # Each partial_fit takes the logarithm of every bucket, so the default 2**20 is slow.
        self._words = HashingVectorizer(n_features=2**18, alternate_sign=False, norm=None)
        self._model = MultinomialNB()

    def learn_many(self, texts: Sequence[str], labels: Sequence[str]) -> None:
        self._model.partial_fit(self._words.transform(texts), labels, classes=self._classes)

    def predict_many(self, texts: Sequence[str]) -> Any:
        # In its usual order, SciPy would copy this matrix for every batch.
        self._model.feature_log_prob_ = np.asfortranarray(self._model.feature_log_prob_)
        return self._model.predict_proba(self._words.transform(texts))


class _OneAtATime:
    learn_one: Any

    def learn_many(self, texts: Sequence[str], labels: Sequence[str]) -> None:
        for text, label in zip(texts, labels, strict=True):
            self.learn_one(text, label)


class River(_OneAtATime):
    def __init__(self, classes: Sequence[str], model: Any = None) -> None:
        from river import feature_extraction, naive_bayes

        if model is None:
            model = feature_extraction.BagOfWords() | naive_bayes.MultinomialNB()
        self._classes = classes
        self.learn_one, self.predict_one = model.learn_one, model.predict_proba_one

    def predict_many(self, texts: Sequence[str]) -> list[list[float]]:
        rows = map(self.predict_one, texts)
        return [[row.get(label, 0.0) for label in self._classes] for row in rows]


class VowpalWabbit(_OneAtATime):
    def __init__(self, classes: Sequence[str], options: str = "") -> None:
        from vowpalwabbit import Workspace

        self._binary = len(classes) == 2
        link = "--link logistic" if self._binary else f"--oaa {len(classes)} --probabilities"
        self._model = Workspace(f"--quiet --loss_function logistic {link} {options}")
        codes = (-1, 1) if self._binary else range(1, len(classes) + 1)
        self._codes = dict(zip(classes, codes, strict=True))
        self._output = self._model.get_prediction_type()

    @staticmethod
    def features(text: str) -> str:
        """The text as words, without the characters that VW's format reserves."""
        return text.lower().replace(":", " ").replace("|", " ").replace("\n", " ")

    def learn_one(self, text: str, label: str) -> None:
        self._model.learn(f"{self._codes[label]} | {self.features(text)}")

    def predict_one(self, text: str) -> list[float]:
        found = self._model.predict(f"| {self.features(text)}", self._output)
        return [1 - found, found] if self._binary else found

    def predict_many(self, texts: Sequence[str]) -> list[list[float]]:
        return list(map(self.predict_one, texts))


class NoModel:
    """Answers alike for all, to show what everything but the model costs."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._row = [1 / len(classes)] * len(classes)

    def learn_many(self, texts: Sequence[str], labels: Sequence[str]) -> None:
        pass

    def predict_many(self, texts: Sequence[str]) -> Any:
        return np.tile(self._row, (len(texts), 1))


MODELS = {
    "streamnb": StreamNB,
    "river": River,
    "scikit-learn": ScikitLearn,
    "VW": VowpalWabbit,
    "VW --ngram 2": functools.partial(VowpalWabbit, options="--ngram 2"),
    "no model": NoModel,
}
