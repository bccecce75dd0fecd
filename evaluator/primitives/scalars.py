"""Scalar arithmetic and logic, which are C++'s and not Python's.

In 1.x `7 / 2` is 3, `-7 % 3` is -1, and an Int64 with a Float32 gives a Float64. In
2.x they are 3.5, 2 and a Float32. In both, a division goes through Float32, equality is
within an epsilon, and integer overflow is an error.
"""

import math
import operator
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr, Version
from ..abstract import Abstract, AbstractScalar
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..promotion import dtype_name
from ..values import (
    BOOL,
    FLOAT32,
    INT64,
    DType,
    dtype_of,
    is_single,
    kind_name,
    make_scalar,
    read,
)
from .definition import PrimitiveDef, WhiteListed, primitive
from .options import ElementType

_INT32, _FLOAT64 = np.dtype(np.int32), np.dtype(np.float64)
_INT64_RANGE = range(-(1 << 63), 1 << 63)

_Operation = Callable[[Any, Any], Any]


def _number(value: Any) -> tuple[Any, DType]:
    """A Python number and its dtype. 2.x also passes tensors of one element."""
    if not is_single(value := read(value)):
        raise PrimitiveError(f"expected a scalar, not {kind_name(value)}")
    return np.asarray(value).item(), dtype_of(value)


@cache
def result_dtype(x: DType, y: DType, version: Version) -> DType:
    """That of arithmetic on two scalars, but for a division in 2.x."""
    if x == y:
        return _INT32 if x == BOOL else x
    if _FLOAT64 in (x, y) or ({x, y} == {INT64, FLOAT32} and version is Version.V1):
        return _FLOAT64
    floats = x.kind not in "biu" or y.kind not in "biu"
    return FLOAT32 if floats else np.promote_types(x, y)


def _narrow(number: Any, dtype: DType) -> Any:
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        if not limits.min <= number <= limits.max:
            raise PrimitiveError(f"the result overflows {dtype_name(dtype)}")
        number = int(number)
    return make_scalar(number, dtype)


def _divisor(y: Any) -> Any:
    if y == 0:
        raise PrimitiveError("the divisor is zero")
    return y


def _divide(x: Any, y: Any) -> float:
    return float(np.float32(x) / np.float32(_divisor(y)))


def _floor_divide(x: Any, y: Any) -> float:
    return float(np.floor(_divide(x, y)))


def _modulo(x: Any, y: Any) -> Any:
    return x % _divisor(y)


def _remainder(x: Any, y: Any) -> Any:
    """Between integers it has the sign of the dividend."""
    if isinstance(x, float) or isinstance(y, float):
        return _modulo(x, y)
    return _modulo(abs(x), abs(y)) * (-1 if x < 0 else 1)


def _power(x: Any, y: Any) -> float:
    return float(np.float64(x) ** np.float64(y))


def _equal(x: Any, y: Any) -> bool:
    return x == y or abs(x - y) < sys.float_info.epsilon


def _define(
    names: str, kernel: Any, infer: Any, white_listed: WhiteListed = False
) -> PrimitiveDef:
    name, *aliases = names.split()
    return PrimitiveDef(
        name,
        kernel,
        infer=infer,
        aliases=aliases,
        raw=True,
        uniform=True,
        white_listed=white_listed,
    )


def _dtypes(*operands: Abstract) -> list[DType]:
    return [
        expect(operand, AbstractScalar, "each operand").dtype for operand in operands
    ]


def _arithmetic(
    names: str,
    operation: _Operation,
    in_2x: _Operation | None = None,
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    def dtype(x: DType, y: DType, version: Version) -> DType:
        is_true_division = version is Version.V2 and operation is _divide
        return FLOAT32 if is_true_division else result_dtype(x, y, version)

    def infer(x: Abstract, y: Abstract, *, primitive: PrimitiveAttr) -> Abstract:
        first, second = _dtypes(x, y)
        return AbstractScalar(dtype(first, second, primitive.version))

    is_exact = operation in (operator.add, operator.sub, operator.mul)

    def kernel(x: Any, y: Any, *, primitive: PrimitiveAttr) -> Any:
        are_ints = is_exact and type(x) is int and type(y) is int
        if are_ints and (result := operation(x, y)) in _INT64_RANGE:
            return result
        (x, first), (y, second), version = _number(x), _number(y), primitive.version
        compute = (in_2x or operation) if version is Version.V2 else operation
        return _narrow(compute(x, y), dtype(first, second, version))

    return _define(names, kernel, infer, white_listed=white_listed)


def _infer_test(*operands: Abstract) -> Abstract:
    _dtypes(*operands)
    return AbstractScalar(BOOL)


def _test(
    names: str, operation: _Operation, white_listed: WhiteListed = False
) -> PrimitiveDef:
    def kernel(x: Any, y: Any) -> bool:
        if type(x) is not int or type(y) is not int:
            x, y = _number(x)[0], _number(y)[0]
        return bool(operation(x, y))

    return _define(names, kernel, _infer_test, white_listed=white_listed)


def _unary(
    names: str,
    operation: Callable[[Any], Any],
    result: Callable[[DType], DType],
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    def kernel(x: Any) -> Any:
        number, dtype = _number(x)
        return _narrow(operation(number), result(dtype))

    def infer(x: Abstract) -> Abstract:
        return AbstractScalar(result(*_dtypes(x)))

    return _define(names, kernel, infer, white_listed=white_listed)


def _log(x: float) -> float:
    return math.log(x) if x > 0 else -math.inf if x == 0 else math.nan


def _as_float(dtype: DType) -> DType:
    return FLOAT32 if dtype.kind in "biu" else dtype


def _as_number(dtype: DType) -> DType:
    return _INT32 if dtype == BOOL else dtype


scalar_add = _arithmetic(
    "ScalarAdd scalar_add", operator.add, white_listed=["ScalarAdd"]
)
scalar_sub = _arithmetic(
    "ScalarSub scalar_sub", operator.sub, white_listed=["ScalarSub"]
)
scalar_mul = _arithmetic(
    "ScalarMul scalar_mul", operator.mul, white_listed=["ScalarMul"]
)
scalar_div = _arithmetic("ScalarDiv scalar_div", _divide, white_listed=["ScalarDiv"])
scalar_mod = _arithmetic(
    "ScalarMod scalar_mod", _remainder, _modulo, white_listed=["ScalarMod"]
)
scalar_pow = _arithmetic("ScalarPow scalar_pow", _power, white_listed=["ScalarPow"])
scalar_floor_div = _arithmetic(
    "ScalarFloorDiv ScalarFloordiv scalar_floordiv",
    _floor_divide,
    white_listed=["ScalarFloordiv"],
)
scalar_max = _arithmetic("ScalarMax", max)
scalar_min = _arithmetic("ScalarMin", min)
ARITHMETIC = (
    scalar_add,
    scalar_sub,
    scalar_mul,
    scalar_div,
    scalar_mod,
    scalar_pow,
    scalar_floor_div,
    scalar_max,
    scalar_min,
)
bit_and = _arithmetic("bit_and", lambda x, y: x & y)
bit_or = _arithmetic("bit_or", lambda x, y: x | y)
scalar_eq = _test("ScalarEq scalar_eq", _equal, white_listed=["scalar_eq"])
scalar_ne = _test(
    "scalar_ne ScalarNe", lambda x, y: not _equal(x, y), white_listed=["scalar_ne"]
)
scalar_lt = _test("ScalarLt scalar_lt", operator.lt, white_listed=["scalar_lt"])
scalar_le = _test("ScalarLe scalar_le", operator.le, white_listed=["scalar_le"])
scalar_gt = _test("ScalarGt scalar_gt", operator.gt, white_listed=["scalar_gt"])
scalar_ge = _test("ScalarGe scalar_ge", operator.ge, white_listed=["scalar_ge"])
bool_and = _test("bool_and", lambda x, y: x and y, white_listed=True)
bool_or = _test("bool_or", lambda x, y: x or y, white_listed=True)
bool_eq = _test("bool_eq", lambda x, y: bool(x) == bool(y), white_listed=True)
bool_not = _unary(
    "BoolNot bool_not", operator.not_, lambda _: BOOL, white_listed=["bool_not"]
)
scalar_bool = _unary("ScalarBool", bool, lambda _: BOOL)
scalar_uadd = _unary(
    "ScalarUadd scalar_uadd", operator.pos, _as_number, white_listed=["ScalarUadd"]
)
scalar_usub = _unary(
    "ScalarUsub scalar_usub", operator.neg, _as_number, white_listed=["ScalarUsub"]
)
scalar_log = _unary(
    "ScalarLog scalar_log", _log, _as_float, white_listed=["scalar_log"]
)


def _infer_cast(x: Abstract, *, dtype: DType) -> Abstract:
    return AbstractScalar(dtype)


@primitive(
    "ScalarCast",
    infer=_infer_cast,
    inputs=2,
    aliases=("scalar_cast",),
    raw=True,
    fold=True,
)
def scalar_cast(x: Any, /, dtype: ElementType) -> Any:
    return _narrow(_number(x)[0], dtype)
