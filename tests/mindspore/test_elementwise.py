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


def is_known_fault(name, operands):
    """Where MindSpore's CPU kernel is at fault, as the manual lists."""
    kinds = {x.dtype.kind for x in operands}
    return (
        (name in ("LeftShift", "RightShift") and (operands[1] < 0).any())
        or (name == "SeLU" and kinds == {"i"})
        or (name == "Sinc" and kinds == {"b"})
    )


def disagreement(name, operands, expected):
    actual = compute(name, *operands)
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"{actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    rtol = TOLERANCES.get(expected.dtype.name, 1e-4)
    wide = actual.astype("complex128"), expected.astype("complex128")
    if not np.allclose(*wide, rtol, rtol / 10, equal_nan=True):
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
        if index in results and not is_known_fault(name, operands)
        if (fault := disagreement(spelling, operands, results[index]))
    ]
    assert not faults, "\n".join(faults[:4])
