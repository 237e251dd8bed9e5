"""The models that count occurrences."""

import math

import numpy as np
from river import base

from streamnb.features.extraction import Features
from streamnb.jit import Array
from streamnb.models.textbook.counted import COMPLEMENT, OCCURRENCES, CountedModel, Terms, once
from streamnb.statistics.classes import MASS, WEIGHT


class MultinomialNB(CountedModel):
    """A bag of words: P(word | class) = (count + alpha) / (class total + alpha * vocabulary).

    See Manning, Raghavan and Schütze, Introduction to Information Retrieval, section 13.2.

    Examples
    --------
    >>> model = MultinomialNB()
    >>> model.learn_many(["Chinese Beijing Chinese", "Chinese Chinese Shanghai", "Chinese Macao",
    ...                   "Tokyo Japan Chinese"], ["yes", "yes", "yes", "no"])
    >>> round(model.predict_proba_one("Chinese Chinese Chinese Tokyo Japan")["yes"], 4)
    0.6898

    """

    def _log_denominators(self, masses: Array) -> Array:
        logs: Array = np.log(masses + self._alpha * max(self._vocabulary(), 1))
        return logs

    def _terms(self) -> Terms:
        totals = self._classes.totals
        unseen = math.log(self._alpha) - self._log_denominators(totals[MASS])
        return Terms(OCCURRENCES, self._alpha, np.zeros(len(unseen)), unseen, totals[WEIGHT])

    def _more_tags(self) -> set[str]:
        return {base.tags.POSITIVE_INPUT}


class HybridNB(MultinomialNB):
    """Repeats count when learning, as in `MultinomialNB`, and once when predicting.

    Examples
    --------
    >>> model = HybridNB()
    >>> model.learn_many(["win win cash", "lunch at noon"], ["spam", "ham"])
    >>> model.predict_proba_one("lunch win") == model.predict_proba_one("lunch lunch lunch win")
    True

    """

    def _to_score(self, features: Features) -> Features:
        return Features(*once(features))


class ComplementNB(MultinomialNB):
    """Prefers the class whose complement fits worst, which suits classes of unequal size.

    See Rennie, Shih, Teevan and Karger, Tackling the Poor Assumptions of Naive Bayes Text
    Classifiers (2003). Weights are not normalised, and only fixed `priors` count.

    Examples
    --------
    >>> model = ComplementNB()
    >>> model.learn_many(["win cash", "lunch at noon", "noon is fine"], ["spam", "ham", "ham"])
    >>> model.predict_one("cash")
    'spam'

    """

    def _learned_log_prior(self, weights: Array) -> Array:
        return np.zeros(len(weights))

    def _terms(self) -> Terms:
        totals = self._classes.totals
        unseen = self._log_denominators(totals[MASS].sum() - totals[MASS])
        return Terms(COMPLEMENT, self._alpha, np.zeros(len(unseen)), unseen, totals[WEIGHT])
