"""Applies one primitive, and holds its rule to what its kernel gives."""

import numpy as np

from xdsl_anf.dialect import PrimitiveAttr
from xdsl_anf.evaluator import (
    AbstractRef,
    AbstractTensor,
    AbstractTuple,
    Ref,
    evaluate,
    from_value,
)
from xdsl_anf.evaluator.abstract import UNKNOWN
from xdsl_anf.evaluator.abstract.lattice import leaves
from xdsl_anf.evaluator.primitives.application import application
from xdsl_anf.evaluator.values import read


def f32(values):
    return np.array(values, np.float32)


def i32(values):
    return np.array(values, np.int32)


def i64(values):
    return np.array(values, np.int64)


def counting(*shape):
    """0, 1, 2, ... in this shape."""
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def tensor(*shape, dtype="float32", bounds=None):
    return AbstractTensor(np.dtype(dtype), shape, bounds)


def named(name, attributes):
    """`PrimFunc_Add` is the 2.x operator, and `Add` the 1.x primitive."""
    if name.startswith("PrimFunc_"):
        name = name.removeprefix("PrimFunc_")
        return PrimitiveAttr(name, attributes, kind="PrimFunc", prim_type=None)
    return PrimitiveAttr(name, attributes)


def infer(name, *operands, **attributes):
    """Operands that are not abstract values are constants."""
    abstracts = [_abstract(operand) for operand in operands]
    return evaluate(named(name, attributes), abstracts, fold=False).abstract


def _abstract(value):
    if isinstance(value, AbstractTensor):
        return value
    if isinstance(value, tuple):
        return AbstractTuple(tuple(map(_abstract, value)))
    if isinstance(value, Ref):
        return AbstractRef(value.value.dtype, value.value.shape)
    return from_value(value)


def compute(name, *operands, **attributes):
    """Only runs the kernel, which may not write to an array."""
    frozen = [_changed(x, lambda x: np.broadcast_to(x, x.shape)) for x in operands]
    with np.errstate(all="ignore"):
        return application(named(name, attributes))(*frozen)


def apply(name, *operands, **attributes):
    """The kernel's result, whose type the rule must give.

    Told less of the operands' shapes, the rule may say less but nothing false.
    """
    exact = infer(name, *operands, **attributes)
    vaguer = [
        infer(name, *(_changed(operand, blur) for operand in operands), **attributes)
        for blur in (_without_sizes, _without_rank, _with_bounds)
    ]
    result = compute(name, *operands, **attributes)
    assert exact is not UNKNOWN
    for inferred in (exact, *(x for x in vaguer if x is not UNKNOWN)):
        pairs = zip(leaves(inferred), leaves(from_value(read(result))), strict=True)
        for claimed, actual in pairs:
            assert _allows(claimed, actual), f"inferred {claimed}, computed {actual}"
            if inferred is exact and isinstance(claimed, AbstractTensor):
                assert claimed.bounds or claimed.shape == actual.shape
    return result


def _changed(value, change):
    if isinstance(value, tuple):
        return tuple(_changed(element, change) for element in value)
    return change(value) if isinstance(value, np.ndarray) else value


def _without_sizes(x):
    return AbstractTensor(x.dtype, (-1,) * x.ndim)


def _without_rank(x):
    return AbstractTensor(x.dtype, None)


def _with_bounds(x):
    bounds = x.shape, tuple(2 * size for size in x.shape)
    return AbstractTensor(x.dtype, (-1,) * x.ndim, bounds)


def _allows(claimed, actual):
    if not isinstance(claimed, AbstractTensor):
        return claimed in (actual, actual.broaden())
    if claimed.shape is None or claimed.dtype != actual.dtype:
        return claimed.dtype == actual.dtype
    low, high = claimed.bounds or (actual.shape, actual.shape)
    sizes = zip(claimed.shape, actual.shape, low, high, strict=True)
    return all(said in (-1, size) and a <= size <= b for said, size, a, b in sizes)


def assert_result(actual, expected):
    """Plain numbers and lists stand for Float32 tensors."""
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_result(*pair)
        return
    expected = expected if isinstance(expected, np.ndarray) else f32(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
    else:
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def case(name, *operands, gives, **attributes):
    """One row of a table, for `check`."""
    return name, operands, attributes, gives


def check(row):
    name, operands, attributes, gives = row
    assert_result(apply(name, *operands, **attributes), gives)


def first(row):
    """A row's id."""
    return row[0]
