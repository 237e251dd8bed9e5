"""Operations that every processor has and Numba does not offer."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from streamnb.jit import Array

_LINE = 64  # The bytes in a line of the processor's cache.


def repeated(builder: Any, value: Any, count: int) -> Any:
    """In an intrinsic: a vector of one value."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    """In an intrinsic that takes an array and a position: a pointer to a `kind` there."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    position = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    return builder.bitcast(builder.gep(data, [position]), kind.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, position: Any) -> Any:
    """Ask the processor to load `array[position]` soon. Any position is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = address_of(context, builder, signature, arguments, ir.IntType(8))
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        call = builder.module.declare_intrinsic("llvm.prefetch", [address.type], shape)
        builder.call(call, [address, word(0), word(3), word(1)])

    return numba.void(array, position), generate


@intrinsic  # type: ignore[untyped-decorator]
def first_match(_: Any, array: Any, start: Any, value: Any) -> Any:
    """Which of the eight 32-bit numbers from `start` on is the first to be `value` or 0, or 8."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        eight = ir.VectorType(ir.IntType(32), 8)
        held = builder.load(address_of(context, builder, signature, arguments, eight), align=4)
        wanted = repeated(builder, context.cast(builder, arguments[2], value, numba.uint32), 8)
        hits = builder.or_(*(builder.icmp_unsigned("==", held, v) for v in (wanted, eight(None))))
        place = builder.cttz(builder.bitcast(hits, ir.IntType(8)), ir.IntType(1)(0))
        return builder.zext(place, ir.IntType(64))

    return numba.uint64(array, start, value), generate


@intrinsic  # type: ignore[untyped-decorator]
def flagged(_: Any, array: Any, start: Any, flags: Any) -> Any:
    """A bit for each of the 64 bytes from `start` on: whether it has any of these flags."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = ir.VectorType(ir.IntType(8), 64)
        held = builder.load(address_of(context, builder, signature, arguments, block), align=1)
        wanted = repeated(builder, context.cast(builder, arguments[2], flags, numba.uint8), 64)
        hits = builder.icmp_unsigned("!=", builder.and_(held, wanted), block(None))
        return builder.bitcast(hits, ir.IntType(64))

    return numba.int64(array, start, flags), generate


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, or 64."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), generate


@register_jitable  # type: ignore[untyped-decorator]
def aligned_zeros(size: int, kind: Any) -> Array:
    """Zeros that start where a line of the processor's cache does."""
    raw = np.zeros(size + _LINE, kind)
    start = -np.intp(raw.ctypes.data) % _LINE // raw.itemsize
    return raw[start : start + size]
