"""How kernels are compiled and cached."""

import functools
import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])
Array = NDArray[Any]

# Numba keys its cache on the file of a kernel alone, so after an upgrade it would keep the old
# code of a helper from another file. A digest of the library in each name prevents that.
_SOURCES = sorted(Path(__file__).parents[1].rglob("*.py"))
_DIGEST = hashlib.sha256(
    b"".join(code for path in _SOURCES if b"streamnb.jit" in (code := path.read_bytes()))
).hexdigest()[:8]


def _entry(function: Function, nogil: bool) -> Function:
    function.__qualname__ += f"_{_DIGEST}"
    options = {"cache": True, "nogil": nogil, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may allocate, and it releases the GIL."""
    return _entry(function, nogil=True)


def brief_kernel(function: Function) -> Function:
    """Compile a kernel that keeps the GIL, because getting it back could take longer than it."""
    return _entry(function, nogil=False)


def _helper(function: Function, **options: bool) -> Function:
    # Without Numba's runtime there is no atomic reference count on each array argument.
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True} | options
    return cast(Function, numba.njit(function, error_model="numpy", **options))


def routine(function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate."""
    return _helper(function)


def allocator(function: Function) -> Function:
    """Compile a function that makes scratch space for kernels."""
    return _helper(function, _nrt=True)


def inline(function: Function) -> Function:
    """Compile a routine into its callers. A call would pass seven words for each array."""
    return _helper(function, forceinline=True)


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
