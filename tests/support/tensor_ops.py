"""Checks a few tensor ops, as the body of a function, against NumPy."""

import numpy as np
import pytest

from support.lowering import lowered
from support.mlir import run_passes
from xdsl_anf.dialect import PrimitiveOp
from xdsl_anf.evaluator import run


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(dtype)


def type_of(array, unknown=False):
    element = "i1" if array.dtype == bool else f"{array.dtype.kind}{array.itemsize * 8}"
    sizes = ("?" if unknown else str(size) for size in array.shape)
    return f"tensor<{'x'.join([*sizes, element])}>"


def check(body, expected, unknown=False, **inputs):
    """Runs `body`, which gives `%r`. `$x` is the type of `%x`; an int is an index."""
    types = {
        name: "index" if isinstance(value, int) else type_of(value, unknown)
        for name, value in (inputs | {"r": expected}).items()
    }
    parameters = ", ".join(f"%{name}: {types[name]}" for name in inputs)
    text = f"func.func @main({parameters}) -> $r {{\n{body}\nreturn %r : $r\n}}"
    for name, type in types.items():
        text = text.replace(f"${name}", type)
    module = lowered(text)
    arrays = [np.asarray(value) for value in inputs.values()]
    [actual] = run(module, arrays).outputs
    np.testing.assert_array_equal(actual, expected, strict=True)
    run_passes(module, "anf-infer,anf-validate")
    return {op.prim.prim_name for op in module.walk() if isinstance(op, PrimitiveOp)}


either_way = pytest.mark.parametrize(
    "unknown", [False, True], ids=["static", "dynamic"]
)
