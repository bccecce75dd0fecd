"""Each op against the simpler ops that MLIR's own passes turn it into."""

import numpy as np
import pytest

from support.lowering import lowered
from support.mlir_opt import mlir_opt, needs_mlir_opt
from support.mlir_samples import linalg, module_of, tosa
from xdsl_anf.dialect import graphs_of
from xdsl_anf.dialect.module import set_entry
from xdsl_anf.evaluator import run
from xdsl_anf.transforms.builder import dtype_of, shape_of

pytestmark = needs_mlir_opt

GENERALISE = "linalg-generalize-named-ops"
FROM_TOSA = (
    "tosa-to-scf,tosa-optional-decompositions,canonicalize,"
    "tosa-to-linalg-named,tosa-to-linalg,"
    "tosa-to-arith{include-apply-rescale},tosa-to-tensor,canonicalize," + GENERALISE
)


def argument(random, parameter):
    """No number is 0, which may not divide."""
    dtype, shape = dtype_of(parameter), shape_of(parameter)
    size = (
        random.uniform(0.2, 3, shape)
        if dtype.kind == "f"
        else random.uniform(1, 99, shape)
    )
    signed = np.asarray(size * random.choice([-1, 1], shape))
    return np.asarray(signed > 0) if dtype.kind == "b" else signed.astype(dtype)


@pytest.mark.parametrize(
    ("samples", "passes"),
    [(linalg.SAMPLES, GENERALISE), (tosa.SAMPLES, FROM_TOSA)],
    ids=["linalg", "tosa"],
)
def test_every_op(samples, passes):
    text = module_of(samples)
    simpler = mlir_opt(text, f"--pass-pipeline=builtin.module(func.func({passes}))")
    assert "tosa." not in simpler
    assert "linalg.conv" not in simpler
    modules = [lowered(form, entry="f0") for form in (text, simpler)]
    graphs = [graphs_of(module) for module in modules]
    random, wrong = np.random.default_rng(0), []
    for number, (sample, _) in enumerate(samples):
        name = f"f{number}"
        inputs = [argument(random, p) for p in graphs[0][name].arguments]
        for module, own in zip(modules, graphs, strict=True):
            set_entry(module, own[name])
        [actual], [expected] = (run(module, inputs).outputs for module in modules)
        alike = (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        tolerance = (1e-4, 1e-5) if actual.dtype.kind == "f" else (0, 0)
        if not (alike and np.allclose(actual, expected, *tolerance, equal_nan=True)):
            wrong.append(sample)
    assert wrong == []
