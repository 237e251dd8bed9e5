"""An online naive Bayes classifier for Kafka."""

import importlib
from typing import TYPE_CHECKING, Any

from streamnb.errors import InputError, ModelFileError, SettingsError, StreamNBError

if TYPE_CHECKING:
    from streamnb.models.classifier import Classifier
    from streamnb.storage.folder import load

__all__ = [
    "Classifier",
    "InputError",
    "ModelFileError",
    "SettingsError",
    "StreamNBError",
    "load",
]

MODELS = {"Classifier": "models.classifier"}

# Imported on first use, so that the command line starts without NumPy and Numba.
_HOMES = {**MODELS, "load": "storage.folder"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'streamnb' has no attribute {name!r}")
    return getattr(importlib.import_module(f"streamnb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
