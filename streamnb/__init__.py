"""An online naive Bayes classifier for Kafka."""

import importlib
from typing import TYPE_CHECKING, Any

from streamnb.errors import (
    FieldWarning,
    InputError,
    ModelFileError,
    ModelFullError,
    SettingsError,
    StreamNBError,
)

if TYPE_CHECKING:
    from streamnb.decisions import LossTable
    from streamnb.models.default.classifier import Classifier
    from streamnb.models.textbook.aode import AODE
    from streamnb.models.textbook.bernoulli import BernoulliNB
    from streamnb.models.textbook.categorical import CategoricalNB
    from streamnb.models.textbook.gaussian import GaussianNB
    from streamnb.models.textbook.multinomial import ComplementNB, HybridNB, MultinomialNB
    from streamnb.storage.folder import load

__all__ = [
    "AODE",
    "BernoulliNB",
    "CategoricalNB",
    "Classifier",
    "ComplementNB",
    "FieldWarning",
    "GaussianNB",
    "HybridNB",
    "InputError",
    "LossTable",
    "ModelFileError",
    "ModelFullError",
    "MultinomialNB",
    "SettingsError",
    "StreamNBError",
    "load",
]

MODELS = {
    "Classifier": "models.default.classifier",
    "MultinomialNB": "models.textbook.multinomial",
    "BernoulliNB": "models.textbook.bernoulli",
    "ComplementNB": "models.textbook.multinomial",
    "HybridNB": "models.textbook.multinomial",
    "CategoricalNB": "models.textbook.categorical",
    "GaussianNB": "models.textbook.gaussian",
    "AODE": "models.textbook.aode",
}

# Imported on first use, so that the command line starts without NumPy and Numba.
_HOMES = {**MODELS, "LossTable": "decisions", "load": "storage.folder"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamnb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"streamnb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
