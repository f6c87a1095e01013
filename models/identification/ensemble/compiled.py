"""Compiling with numba, and the types of the arrays that compiled code takes.

Numba's cache notices a change to a function's own file only. So `make` deletes the cache after any change in
this package; without `make`, delete its `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Keys = NDArray[np.uint32]
Records = NDArray[Any]  # A structured array.

# Compiled code mixes these with Python's own numbers, so that is what they are to a type checker.
f32, i64, u64 = cast(type[float], np.float32), cast(type[int], np.int64), cast(type[int], np.uint64)

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk if any cache folder is writable."""
    return _compile(function, _OPTIONS | {"_nrt": True})


def borrowing(function: _Function) -> _Function:
    """As `compiled`, but without counting references to arrays, which costs more than a short function's work.

    The function may read and write its arguments' elements. It must not make, return or store an array or a list, nor
    call a function that returns one.
    """
    return _compile(function, _OPTIONS | {"_nrt": False})


def compilable(function: _Function) -> _Function:
    """A plain Python function that compiled code can call too."""
    return register_jitable(fastmath=True, error_model="numpy")(function)


def _compile(function: _Function, options: dict[str, Any]) -> _Function:
    try:
        return cast(_Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        return cast(_Function, numba.njit(**options)(function))
