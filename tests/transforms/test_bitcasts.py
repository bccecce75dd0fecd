"""A bitcast that is written as arithmetic gives the same bits."""

import ml_dtypes
import numpy as np
import pytest

from support.lowering import lowered
from support.mlir import run_passes
from xdsl_anf.dialect import PrimitiveOp
from xdsl_anf.evaluator import run

FLOATS = {"f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": "f", "f64": "d"}


@pytest.mark.parametrize("sign", ["i", "ui"])
@pytest.mark.parametrize("name", FLOATS)
def test_bits_survive_in_both_directions(name, sign):
    dtype = np.dtype(FLOATS[name])
    words, layout = np.dtype(f"{sign[0]}{dtype.itemsize}"), ml_dtypes.finfo(dtype)
    powers = np.arange(2 << layout.nexp, dtype=np.uint64) << np.uint64(layout.nmant)
    anywhere = np.random.default_rng(0).integers(0, 2**64, 5000, np.uint64)
    bits = np.concatenate([powers, powers - 1, powers + 1, anywhere]).astype(words)
    with np.errstate(invalid="ignore"):
        floats = np.where(
            np.isnan(bits.view(dtype)), dtype.type("nan"), bits.view(dtype)
        )
    bits = floats.view(words)

    f, i = f"tensor<?x{name}>", f"tensor<?x{sign}{layout.bits}>"
    module = lowered(f"""func.func @main(%f: {f}, %i: {i}) -> ({i}, {f}) {{
      %0 = stablehlo.bitcast_convert %f : ({f}) -> {i}
      %1 = stablehlo.bitcast_convert %i : ({i}) -> {f}
      return %0, %1 : {i}, {f}
    }}""")
    run_passes(module, "anf-to-mindspore")
    names = {op.prim.prim_name for op in module.walk() if isinstance(op, PrimitiveOp)}
    assert "ViewDtype" not in names
    for output in run(module, [floats, bits]).outputs:
        np.testing.assert_array_equal(output.view(words), bits)
