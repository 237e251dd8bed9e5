"""Arithmetic that the models' kernels share."""

import math

from streamnb.jit import Array, at, bits_of, brief_kernel, float_of, inline, routine

# Stands in for a smoothing or a prior of zero, so that logarithms stay finite. Where only some
# classes are impossible they get exactly 0, and where all are, the least impossible one wins.
ALMOST_ZERO = 1e-300
_IMPOSSIBLE = -600.0

_SQRT_HALF_BITS = 0x3FE6A09E667F3BCD
LOG_2 = math.log(2)


@inline
def rounding(taken: float) -> float:
    """The most that may be left by rounding alone, once `taken` has been subtracted from a sum.

    It is generous, as errors add up, yet spares plain labels when the heaviest one goes.
    """
    return min(taken * 1e-9, 0.01 + taken * 1e-14)


@inline
def quick_log(value: float) -> float:
    """The logarithm of a positive, normal number, to within 1e-12, several times sooner."""
    exponent = (bits_of(value) - _SQRT_HALF_BITS) >> 52
    mantissa = float_of(bits_of(value) - (exponent << 52))
    ratio = (mantissa - 1) / (mantissa + 1)
    square = ratio * ratio
    fourth = square * square
    series = (2 + square * (2 / 3)) + fourth * (
        (2 / 5 + square * (2 / 7)) + fourth * ((2 / 9 + square * (2 / 11)) + fourth * (2 / 13))
    )
    return exponent * LOG_2 + ratio * series


@routine
def softmax(scores: Array) -> None:
    """Turn log scores, of which one at least is finite, into probabilities in place."""
    top = -math.inf
    for score in scores:
        top = max(top, score)
    total = 0.0
    for label in range(len(scores)):
        gap = scores[at(label)] - top
        scores[at(label)] = 1.0 if gap == 0 else math.exp(gap) if gap > _IMPOSSIBLE else 0.0
        total += scores[at(label)]
    for label in range(len(scores)):
        scores[at(label)] /= total


@brief_kernel
def to_probabilities(log_likelihoods: Array, log_prior: Array) -> None:
    for scores in log_likelihoods:
        for label in range(len(scores)):
            scores[at(label)] += log_prior[at(label)]
        softmax(scores)
