"""How the inner loops are compiled, and the types that they pass.

Numba's cache notices a change to a function's own file only. After changing a constant that compiled code imports,
delete this folder's `__pycache__`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba.extending import intrinsic
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Words = NDArray[np.uint32]
Trace = NDArray[np.uint64]

# In compiled code these are casts of plain numbers. An unsigned index skips the check for a negative one.
f32: Any = np.float32
i64: Any = np.int64
u64: Any = np.uint64

carray: Any = vars(numba)["carray"]
LANES = 16  # Words that are handled at once.
UNBOUNDED = 1 << 20  # The length to give `carray` when the true one is in the array's contents.

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk if any cache folder is writable."""
    try:
        return cast(_Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(_Function, numba.njit(**_OPTIONS)(function))


def _pointer(context: Any, address: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], target.get_value_type(numba.types.voidptr))

    return numba.types.voidptr(address), emit


def _within(context: Any, address: Any, least: Any, span: Any) -> Any:
    def emit(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(32), LANES)
        first = ir.Constant(vector, None)
        least, span = (
            builder.shuffle_vector(builder.insert_element(first, value, ir.IntType(32)(0)), first, first)
            for value in arguments[1:]
        )
        words = builder.load(builder.inttoptr(arguments[0], vector.as_pointer()), align=4, typ=vector)
        inside = builder.icmp_unsigned("<", builder.sub(words, least), span)
        return builder.zext(builder.bitcast(inside, ir.IntType(LANES)), ir.IntType(64))

    return numba.int64(numba.int64, numba.uint32, numba.uint32), emit


def _lowest_bit(context: Any, bits: Any) -> Any:
    return bits(bits), lambda target, builder, signature, arguments: builder.cttz(arguments[0], ir.IntType(1)(1))


pointer: Any = intrinsic(_pointer)  # An address as a pointer for `carray`. Lists of arrays cost far more to pass.
within: Any = intrinsic(
    _within
)  # A bit for each of the LANES words at an address: is it in `range(least, least + span)`?
lowest_bit: Any = intrinsic(_lowest_bit)


@compiled
def log(value: float) -> Any:
    """The natural logarithm to three places, in a form that vectorises: the exponent, and a series for the rest."""
    bits = f32(value).view(np.int32)
    mantissa: Any = np.int32(bits & 0x7FFFFF | 0x3F800000).view(f32)
    odd = (mantissa - f32(1)) / (mantissa + f32(1))
    series = odd * (f32(2) + odd * odd * (f32(0.6667) + odd * odd * f32(0.4334)))
    return f32(np.int32((bits >> 23) - 127)) * f32(0.6931472) + series
