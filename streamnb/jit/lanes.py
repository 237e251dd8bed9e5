"""Sixteen 32-bit floats as one value in a kernel, which the processor works on at once.

Numba vectorises only long loops, and sums only if it may reorder them, which would make results
depend on the processor. Lanes add up in one order everywhere. `+`, `-` and `*` work on them, also
with a plain number on either side.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from streamnb.jit.machine import address_of, repeated

LANES = 16

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_SUM = ir.VectorType(ir.DoubleType(), LANES // 2)
_ONE_BITS, _MANTISSA = 0x3F800000, 2.0**-23


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    return repeated(builder, context.cast(builder, value, kind, numba.float32), LANES)


def _halves(builder: Any, vector: Any) -> list[Any]:
    half = vector.type.count // 2
    places = ir.VectorType(ir.IntType(32), half)
    picks = (places(list(range(start, start + half))) for start in (0, half))
    return [builder.shuffle_vector(vector, vector, pick) for pick in picks]


def _define(function: Callable[..., Any], generate: Callable[[Any, Any, Any], Any]) -> None:
    type_callable(function)(lambda _: lambda a, b: _LANES if _LANES in (a, b) else None)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return generate(builder, *(_spread(context, builder, *pair) for pair in pairs))

    for kinds in ((_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES)):
        lower_builtin(function, *kinds)(lower)


def larger(left: Any, right: Any) -> Any:
    """The larger of each two lanes."""


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(larger, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, start: Any) -> Any:
    """The lanes in an array of 32-bit floats from `start` on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(address_of(context, builder, signature, arguments, _FLOATS), align=4)

    return _LANES(array, start), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, _FLOATS)
        builder.store(_spread(context, builder, arguments[2], value), address, align=4)

    return numba.void(array, start, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def zeros(_: Any) -> Any:
    return _LANES(), lambda *_: _FLOATS(None)


@intrinsic  # type: ignore[untyped-decorator]
def add_to(_: Any, array: Any, start: Any, value: Any) -> Any:
    """Add the lanes to a sum, which takes up as much of an array as they would.

    It holds eight 64-bit floats, so that the order of what is added hardly matters.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, _SUM)
        low, high = (builder.fpext(half, _SUM) for half in _halves(builder, arguments[2]))
        grown = builder.fadd(builder.load(address, align=4), builder.fadd(low, high))
        builder.store(grown, address, align=4)

    return numba.void(array, start, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def take_sum(_: Any, array: Any, start: Any) -> Any:
    """The total of what `add_to` has added. The sum is zero afterwards."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = address_of(context, builder, signature, arguments, _SUM)
        parts = builder.load(address, align=4)
        builder.store(_SUM(None), address, align=4)
        while parts.type.count > 1:
            parts = builder.fadd(*_halves(builder, parts))
        return builder.extract_element(parts, ir.IntType(32)(0))

    return numba.float64(array, start), generate


@intrinsic  # type: ignore[untyped-decorator]
def octaves(_: Any, value: Any) -> Any:
    """For numbers from 1 up: a logarithm to base 2 that is straight between powers of two, and
    its fraction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.sub(builder.bitcast(arguments[0], _INTEGERS), _INTEGERS(_ONE_BITS))
        both = (bits, builder.and_(bits, _INTEGERS(round(1 / _MANTISSA) - 1)))
        scaled = [builder.fmul(builder.sitofp(each, _FLOATS), _FLOATS(_MANTISSA)) for each in both]
        return context.make_tuple(builder, signature.return_type, scaled)

    return types.containers.UniTuple(_LANES, 2)(value), generate
