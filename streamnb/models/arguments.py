"""Checks on weights and priors, and results in the caller's own kind of container."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from streamnb.errors import InputError, SettingsError
from streamnb.jit import Array
from streamnb.settings import at_least_zero
from streamnb.statistics.classes import Label, class_name

MAX_WEIGHT = 1e12


def checked_weights(weights: Any, count: int) -> Array:
    try:
        checked = np.full(count, 1.0 if weights is None else weights, np.float64)
    except (TypeError, ValueError):
        raise InputError("give one weight, or a number for each message") from None
    if not ((checked >= 0) & (checked <= MAX_WEIGHT)).all():
        raise InputError(f"a weight must be a number from 0 to {MAX_WEIGHT:g}")
    return checked


def checked_priors(priors: Mapping[Label, float] | None) -> dict[str, float] | None:
    if priors is None:
        return None
    if not isinstance(priors, Mapping) or not any(priors.values()):
        raise SettingsError("priors must map each label to its share, such as {'spam': 0.1, ...}")
    return dict(sorted((class_name(k), at_least_zero(v, "a prior")) for k, v in priors.items()))


def label_array(classes: list[Label], probabilities: Array) -> Array:
    """The likeliest class of each row."""
    if not classes:
        return np.full(len(probabilities), None)
    alike = {type(label) for label in classes} in ({int}, {bool})
    likeliest: Array = np.array(classes, None if alike else object)[probabilities.argmax(axis=1)]
    return likeliest


def like(source: Any, result: Array, columns: list[Label] | None = None) -> Any:
    """pandas in, pandas out."""
    if not hasattr(source, "iloc"):
        return result
    import pandas as pd

    if columns is None:
        return pd.Series(result, index=source.index)
    return pd.DataFrame(result, index=source.index, columns=columns)
