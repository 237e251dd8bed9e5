"""Sums in twice the usual precision (Dekker, 1971): each is a rounded value and its error."""

from streamnb.jit import inline

Sum = tuple[float, float]

_SPLITTER = 2.0**27 + 1


@inline
def _exact_sum(one: float, other: float) -> Sum:
    total = one + other
    part = total - one
    return total, (one - (total - part)) + (other - part)


@inline
def _halves(value: float) -> Sum:
    high = value * _SPLITTER - (value * _SPLITTER - value)
    return high, value - high


@inline
def plus(one: Sum, other: Sum) -> Sum:
    total, error = _exact_sum(one[0], other[0])
    return _exact_sum(total, error + one[1] + other[1])


@inline
def times(one: Sum, other: Sum) -> Sum:
    (a, b), (c, d), product = _halves(one[0]), _halves(other[0]), one[0] * other[0]
    error = a * c - product + a * d + b * c + b * d
    return product, error + one[0] * other[1] + one[1] * other[0]
