"""Every elementwise primitive agrees with MindSpore over pairs of dtypes and ranks."""

import numpy as np
import pytest

from support.elementwise import operand_lists, sweep
from support.primitives import compute
from support.real_mindspore import run_job
from xdsl_anf.evaluator.primitives import activations, binary, special, unary
from xdsl_anf.evaluator.primitives.common.pointwise import Elementwise

DEFINITIONS = {
    definition.name: definition
    for family in (unary, binary, activations, special)
    for definition in vars(family).values()
    if isinstance(definition, Elementwise) and "Grad" not in definition.name
}

NOT_SWEPT = {"Select", "Divs", "Threshold", "Mvlgamma"}
"""An operand is a mask or a scalar, or an option has no default. These, and gradients,
which never get mixed dtypes, are left to the kernel programs."""

TOLERANCES = {"float16": 4e-3, "bfloat16": 3e-2}


def is_comparable(name, operands):
    """False at the elements where the manual lists MindSpore's kernel as different."""
    x, y = operands[0], operands[-1]
    if name in ("LeftShift", "RightShift"):
        return y >= 0
    if name.startswith(("BesselK", "BesselY", "Betainc", "Igamma")):
        return x > 0
    if (name, x.dtype.kind) in (("SeLU", "i"), ("Sinc", "b")):
        return x > 0
    kinds = {
        (operand.dtype.itemsize, operand.dtype.kind, operand.ndim)
        for operand in operands
    }
    if name == "Mul" and kinds in ({(1, kind, 1), (8, "i", 0)} for kind in "iu"):
        # Outside a graph only, it stores Int64 products in the bytes of the result.
        return False
    return name != "NextAfter" or x.shape == y.shape


def disagreement(name, operands, expected):
    actual = compute(name, *operands)
    comparable = is_comparable(name.removeprefix("PrimFunc_"), operands)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    rtol = TOLERANCES.get(expected.dtype.name, 1e-4)
    dtype = "complex128" if expected.dtype.kind == "c" else "float64"
    wide = actual.astype(dtype), expected.astype(dtype)
    with np.errstate(invalid="ignore"):
        close = np.isclose(*wide, rtol, rtol / 10, equal_nan=True)
    if not close.all(where=comparable):
        return f"{actual}, not {expected}"
    return None


@pytest.mark.parametrize("name", sorted(DEFINITIONS.keys() - NOT_SWEPT))
def test_dtypes_and_values(name):
    parameters = DEFINITIONS[name].signature.positional
    arity = sum(not parameter.is_option for parameter in parameters)
    is_prim_func, results = run_job(sweep, name, arity)
    if not results:
        pytest.skip("MindSpore has no CPU kernel for it")
    spelling = f"PrimFunc_{name}" if is_prim_func else name
    faults = [
        f"{[(x.dtype.name, x.ndim) for x in operands]}: {fault}"
        for index, operands in enumerate(operand_lists(arity))
        if index in results
        if (fault := disagreement(spelling, operands, results[index]))
    ]
    assert not faults, "\n".join(faults[:4])
