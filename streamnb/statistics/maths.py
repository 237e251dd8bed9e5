"""Arithmetic that the models' kernels share."""

import math

from streamnb.jit import Array, at, bits_of, float_of, inline, routine

_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
_LOG_2 = math.log(2)


@inline
def quick_log(value: float) -> float:
    """The logarithm of a positive, normal number, to within 1e-9, several times sooner."""
    exponent = (bits_of(value) - _SQRT_HALF_BITS) >> 52
    mantissa = float_of(bits_of(value) - (exponent << 52))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    series = (2 + square * (2 / 3)) + square * square * (2 / 5 + square * (2 / 7 + square * 2 / 9))
    return exponent * _LOG_2 + ratio * series


@routine
def softmax(scores: Array, classes: int) -> None:
    """Turn log scores into probabilities, in place. If all are impossible, all are equal."""
    top = -math.inf
    for label in range(classes):
        top = max(top, scores[at(label)])
    total = 0.0
    for label in range(classes):
        score = scores[at(label)]
        scores[at(label)] = 1.0 if score == top else math.exp(score - top)
        total += scores[at(label)]
    for label in range(classes):
        scores[at(label)] /= total
