"""How kernels are compiled and cached, and the few machine operations that they need."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import event
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

_LINE = 64

# Numba keys its cache on the file of a kernel alone, so after an upgrade it would keep the old
# code of a helper from another file. A digest of the library in each name prevents that.
_SOURCES = sorted(Path(__file__).parent.rglob("*.py"))
_DIGEST = hashlib.sha256(
    b"".join(code for path in _SOURCES if b"streamnb.jit" in (code := path.read_bytes()))
).hexdigest()[:8]


def _entry(function: Function, nogil: bool) -> Function:
    function.__qualname__ += f"_{_DIGEST}"
    return cast(Function, numba.njit(function, cache=True, nogil=nogil, error_model="numpy"))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may allocate, and it releases the GIL."""
    return _entry(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Compile a kernel that keeps the GIL, because getting it back could take longer than it."""
    return _entry(function, nogil=False)


def _helper(function: Function, **options: bool) -> Function:
    # Without Numba's runtime there is no atomic reference count on each array argument.
    options |= {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate."""
    return _helper(function)


def inline(function: Function) -> Function:
    """Compile a routine that is small enough to copy into its callers."""
    return _helper(function, forceinline=True)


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
        wanted = context.cast(builder, arguments[2], value, numba.uint32)
        wanted = builder.insert_element(eight(None), wanted, ir.IntType(32)(0))
        wanted = builder.shuffle_vector(wanted, wanted, eight(None))
        hits = builder.or_(*(builder.icmp_unsigned("==", held, v) for v in (wanted, eight(None))))
        place = builder.cttz(builder.bitcast(hits, ir.IntType(8)), ir.IntType(1)(0))
        return builder.zext(place, ir.IntType(64))

    return numba.uint64(array, start, value), generate


@register_jitable  # type: ignore[untyped-decorator]
def aligned_zeros(size: int, kind: Any) -> Array:
    """Zeros that start where a line of the processor's cache does."""
    raw = np.zeros(size + _LINE, kind)
    start = -np.intp(raw.ctypes.data) % _LINE // raw.itemsize
    return raw[start : start + size]


@inline
def bits_of(value: float) -> int:
    return int(np.float64(value).view(np.int64))


@inline
def float_of(bits: int) -> float:
    return float(np.int64(bits).view(np.float64))


@inline
def at(position: Any) -> Any:
    """An unsigned index, which spares a hot loop Numba's test for negative ones."""
    return np.uint64(position)


@inline
def signed(value: Any) -> int:
    """A plain integer. Numba would make a float of a signed plus an unsigned one."""
    return int(np.int64(value))


@functools.cache
def _announce_compilation() -> None:
    logging.getLogger("streamnb").warning(
        "Compiling kernels for this machine. It takes some seconds, and later runs reuse them."
    )


class _CompilationListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("streamnb."):
            _announce_compilation()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationListener())
