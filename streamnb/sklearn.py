"""Any streamnb model as a scikit-learn classifier. It needs scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from streamnb.jit import Array
from streamnb.models.base import Model
from streamnb.models.default.classifier import Classifier
from streamnb.statistics.classes import class_name


class StreamNBClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits fresh copies of `model`, by default a `streamnb.Classifier`.

    Examples
    --------
    >>> fitted = StreamNBClassifier().fit(["Win a prize", "Lunch at noon?"], ["spam", "ham"])
    >>> fitted.predict(["a prize"]).tolist()
    ['spam']

    """

    def __init__(self, model: Model | None = None) -> None:
        self.model = model

    def set_params(self, **params: Any) -> Self:
        """`model__alpha` and the like set the model's own settings, as grid searches expect."""
        own = {name.removeprefix("model__"): params.pop(name) for name in [*params] if "__" in name}
        super().set_params(**params)
        if own:
            self.model = (self.model or Classifier()).clone(own)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from nothing. Rows go in a fixed random order, as data sets are often sorted."""
        check_consistent_length(X, y, sample_weight)
        self.__dict__.pop("model_", None)
        order = np.random.default_rng(0).permutation(len(y))
        weights = None if sample_weight is None else np.asarray(sample_weight)[order]
        return self.partial_fit(_take(X, order), _take(y, order), sample_weight=weights)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more, in order. Classes need not be named in advance."""
        labels = [np.asarray(some).ravel() for some in (y, classes) if some is not None]
        if hasattr(self, "model_"):
            labels.append(self.classes_)
        else:
            self.model_: Model = Classifier() if self.model is None else self.model.clone()
        self.model_.learn_many(X, labels[0], sample_weight)
        self.classes_: Array = np.unique(np.concatenate(labels))
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        learned, probabilities, _ = self.model_.score_many(X)
        places = {class_name(label): place for place, label in enumerate(self.classes_)}
        result = np.zeros((len(probabilities), len(places)))
        result[:, [places[class_name(label)] for label in learned]] = probabilities
        return result

    def predict(self, X: Any) -> Array:
        likeliest = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[likeliest]
        return labels


def _take(rows: Any, order: Array) -> Any:
    if hasattr(rows, "iloc"):
        return rows.iloc[order]
    if hasattr(rows, "shape"):
        return (rows.tocsr() if hasattr(rows, "tocsr") else rows)[order]
    return [rows[number] for number in order]
