"""Between scalars, tuples and tensors, and questions about a value's kind."""

from typing import Any

import numpy as np

from ..abstract import (
    ANY,
    NONE,
    Abstract,
    AbstractList,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    AbstractTuple,
    is_vague,
)
from ..abstract.abstraction import from_value
from ..abstract.operands import expect
from ..errors import NotConstantError, PrimitiveError
from ..values import (
    BOOL,
    INT64,
    Array,
    DType,
    dtype_of,
    make_scalar,
    read,
    truth,
)
from .definition import PrimitiveDef, WhiteListed, primitive
from .options import (
    ElementType,
)


def _infer_to_tensor(x: Abstract, *, dtype: DType | None) -> Abstract:
    shape: tuple[int, ...] = ()
    if isinstance(x, AbstractSequence):
        shape, x = (len(x.elements),), next(iter(x.elements), AbstractScalar(INT64))
    own = expect(x, AbstractScalar).dtype
    return AbstractTensor(dtype or own, shape)


@primitive(
    "ScalarToTensor",
    infer=_infer_to_tensor,
    aliases=("scalar_to_array", "ScalarToArray", "TupleToTensor", "ListToTensor"),
    fold=True,
    inputs=2,
    white_listed=["scalar_to_array"],
)
def scalar_to_tensor(x: Any, /, dtype: ElementType | None = None) -> Array:
    first: Any = next(iter(x), 0) if np.ndim(x) else x
    return np.asarray(x).astype(dtype or dtype_of(first))


def _infer_to_scalar(x: Abstract) -> Abstract:
    return AbstractScalar(expect(x, AbstractTensor).dtype)


def _to_scalar(x: Any) -> Any:
    x = read(x)
    return make_scalar(x.item(), x.dtype)


tensor_to_scalar = PrimitiveDef(
    "TensorToScalar",
    _to_scalar,
    infer=_infer_to_scalar,
    aliases=("array_to_scalar",),
    raw=True,
    fold=True,
    prim_func=False,
    white_listed=["array_to_scalar"],
)


def _first_size(x: Abstract) -> Any:
    shape = expect(x, AbstractTensor).shape
    if shape == ():
        raise PrimitiveError("a tensor of rank 0 has no length")
    return ANY if shape is None or shape[0] < 0 else shape[0]


def _infer_to_tuple(x: Abstract) -> Abstract:
    if (size := _first_size(x)) is ANY:
        raise NotConstantError
    return AbstractTuple((_infer_to_scalar(x),) * size)


@primitive("TensorToTuple", infer=_infer_to_tuple, raw=True, fold=True, prim_func=False)
def tensor_to_tuple(x: Any) -> tuple[Any, ...]:
    return tuple(map(_to_scalar, read(x)))


def _infer_to_list(x: Abstract) -> Abstract:
    return AbstractList(expect(_infer_to_tuple(x), AbstractTuple).elements)


@primitive("TensorToList", infer=_infer_to_list, raw=True, fold=True, prim_func=False)
def tensor_to_list(x: Any) -> list[Any]:
    return list(map(_to_scalar, read(x)))


def _infer_length(x: Abstract) -> Abstract:
    return AbstractScalar(INT64, _first_size(x))


@primitive("array_len", infer=_infer_length, white_listed=True)
def array_len(x: Array) -> int:
    return len(x)


def _broadcast(x: Any, y: Any) -> tuple[int, ...]:
    return np.broadcast_shapes(x, y)


def _infer_broadcast(x: Abstract, y: Abstract) -> Abstract:
    return from_value(_broadcast(x.constant, y.constant))


broadcast_shape = PrimitiveDef(
    "broadcast_shape", _broadcast, infer=_infer_broadcast, white_listed=True
)


def _infer_bool(*_: Abstract) -> Abstract:
    return AbstractScalar(BOOL)


def _infer_condition(x: Abstract) -> Abstract:
    return AbstractTensor(BOOL, ()) if isinstance(x, AbstractTensor) else _infer_bool()


@primitive("Cond", infer=_infer_condition, fold=True, prim_func=False, inputs=2)
def cond(x: Any, /, is_while: bool = False) -> Any:
    return np.bool_(truth(x)) if isinstance(x, np.ndarray) else bool(x)


def _identity_test(
    name: str, wanted: bool, white_listed: WhiteListed = False
) -> PrimitiveDef:
    """MindSpore's `is` compares with None, True, False or a string."""

    def test(x: Any, y: Any) -> bool:
        is_plain = isinstance(y, bool | str) and type(x) is type(y)
        return (x == y if is_plain else x is y) == wanted

    def infer(x: Abstract, y: Abstract) -> Abstract:
        decided = NONE in (x, y) and not is_vague(x) and not is_vague(y)
        return AbstractScalar(BOOL, (x == y) == wanted if decided else ANY)

    return PrimitiveDef(
        name, test, infer=infer, raw=True, fold=True, white_listed=white_listed
    )


is_ = _identity_test("is_", True, white_listed=True)
is_not = _identity_test("is_not", False, white_listed=True)

is_constant = PrimitiveDef(
    "is_constant",
    infer=_infer_bool,
    aliases=("IsConstant",),
    white_listed=["is_constant"],
)
