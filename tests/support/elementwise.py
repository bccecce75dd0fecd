"""Applies each elementwise operator of MindSpore over pairs of dtypes and ranks."""

import inspect
import itertools
from contextlib import suppress

import ml_dtypes
import numpy as np

DTYPES = [
    np.dtype(name)
    for name in (
        *("bool", "int8", "uint8", "int32", "uint32", "int64", "float16"),
        *(ml_dtypes.bfloat16, "float32", "float64", "complex64"),
    )
]
VALUES = ([2, -3, 5, 1, 0], [3, 2, -2, 1, 4], [1, 2, 2, 3, 1], [2])
"""Of each operand in turn. Floats are scaled, so that no quotient is close to whole."""


def operand(position, dtype, rank):
    values = np.array(VALUES[position] if rank else VALUES[position][0])
    if dtype.kind in "bu":
        values = np.abs(values)
    elif dtype.kind != "i":
        values = values * (0.37 + 0.1j if dtype.kind == "c" else 0.37) + 0.03 * position
    return np.asarray(values).astype(dtype)


def operand_lists(arity):
    """The last operand differs from the others in dtype, in rank, or as a scalar."""
    for first in DTYPES:
        others = [operand(position, first, 1) for position in range(arity)]
        yield others
        if arity == 1:
            continue
        for last, rank in itertools.product(DTYPES, (1, 0)):
            if (last, rank) != (first, 1):
                yield [*others[:-1], operand(arity - 1, last, rank)]
        if arity == 2:
            for last, rank in itertools.product(DTYPES[1::3], (1, 0)):
                yield [operand(0, first, 0), operand(1, last, rank)]


def _to_mindspore(ms, x):
    if x.dtype == ml_dtypes.bfloat16:
        return ms.Tensor(x.astype("float32"), ms.bfloat16)
    return ms.Tensor(x)


def _from_mindspore(ms, x):
    if x.dtype == ms.bfloat16:
        return x.float().asnumpy().astype(ml_dtypes.bfloat16)
    return np.array(x.asnumpy())


def _crashes(operands):
    """`Mul` and `Div` crash on a BFloat16 of rank 0 with a Float16 vector."""
    kinds = {(x.dtype.name, x.ndim) for x in operands}
    return kinds == {("float16", 1), ("bfloat16", 0)}


def sweep(ms, name, arity):
    """Whether it is a `PrimFunc`, and its result for each operand list it accepts."""
    ms.set_context(mode=ms.PYNATIVE_MODE)
    ms.runtime.launch_blocking()
    generated = vars(ms.ops.auto_generate.gen_ops_prim)
    families = inspect.getmembers(ms.ops.operations, inspect.ismodule)
    classes = [vars(family)[name] for _, family in families if name in vars(family)]
    if name not in generated and not classes:
        return False, {}
    operator, results = (generated.get(name) or classes[0])(), {}
    for index, operands in enumerate(operand_lists(arity)):
        if _crashes(operands):
            continue
        with suppress(Exception):
            result = operator(*(_to_mindspore(ms, x) for x in operands))
            results[index] = _from_mindspore(ms, result)
    return name in generated, results
