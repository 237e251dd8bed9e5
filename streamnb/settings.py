"""Checks and normal forms for the settings of models."""

import math
import numbers
import re
from collections.abc import Iterable, Sequence

from streamnb.errors import SettingsError

DEFAULT_MEMORY = "256MB"
MAX_NGRAM = 8

_MEMORY_RANGE = range(10**6, 64 * 10**9 + 1)
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmg])(i?))?b?", re.IGNORECASE)


def memory_bytes(memory: int | str) -> int:
    """
    >>> memory_bytes("256MB"), memory_bytes("1.5 GiB")
    (256000000, 1610612736)
    """
    size = 0
    if match := _SIZE.fullmatch(str(memory).strip()):
        number, unit, binary = match.groups()
        power = " kmg".index((unit or " ").lower())
        size = int(min(float(number), 1e18) * (1024 if binary else 1000) ** power)
    if size not in _MEMORY_RANGE:
        raise SettingsError(f"memory must be from 1MB to 64GB, such as 256MB, not {memory!r}")
    return size


def names(value: str | int | Iterable[str | int] | None) -> list[str]:
    """One name, many or none, sorted, so that equal settings compare equal."""
    if value is None:
        return []
    return sorted({str(name) for name in ([value] if isinstance(value, str | int) else value)})


def at_least_zero(value: float, name: str) -> float:
    if not (isinstance(value, numbers.Real) and 0 <= value < math.inf):
        raise SettingsError(f"{name} must be a number from 0 up, not {value!r}")
    return float(value)


def size_range(value: int | Sequence[int] | None, name: str) -> list[int] | None:
    """The smallest and largest size of an n-gram. One number is the largest.

    >>> size_range(2, "ngrams"), size_range((3, 5), "char_ngrams")
    ([1, 2], [3, 5])
    """
    match value:
        case None:
            return None
        case int():
            return size_range((1, value), name)
        case [int(low), int(high)] if 1 <= low <= high <= MAX_NGRAM:
            return [low, high]
    raise SettingsError(f"{name} must be two sizes from 1 to {MAX_NGRAM}, such as (1, 2)")


def half_life_labels(half_life: float | None) -> int:
    """The half-life as a whole number of labels, or 0 for a model that does not forget."""
    if half_life is None:
        return 0
    if not (isinstance(half_life, int | float | numbers.Real) and 1 <= half_life <= 10**12):
        raise SettingsError(f"half_life must be a number of labels from 1 up, not {half_life!r}")
    return round(half_life)
