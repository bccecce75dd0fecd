"""Holds the export of one primitive to what its kernel gives."""

import os
from contextlib import suppress

import numpy as np
import pytest

from support.case_programs import assert_same_results, inputs_of, program_of
from support.onnx_models import export, run_onnx
from support.primitive_cases import Case
from xdsl_anf.dialect import FaultError
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.errors import PrimitiveError
from xdsl_anf.formats.onnx import OPSETS, UPDATED

IS_THOROUGH = bool(os.environ.get("ANF_WHOLE_SUITE"))
"""`make test-onnx` sets it, to try every case, dtype, and more opsets and sizes."""


def floats(*shape, dtype="float32"):
    random = np.random.default_rng([len(shape), *shape])
    return np.asarray(random.standard_normal(shape)).astype(dtype)


def case(name, *operands, **options):
    """A list among `operands` is a tuple of tensors."""
    return Case(
        name, tuple(tuple(x) if type(x) is list else x for x in operands), options
    )


def over(*cases):
    return pytest.mark.parametrize("case", cases, ids=[case.name for case in cases])


def check(case, folder, dynamic=0, opset=None):
    module, inputs = program_of(case, dynamic=dynamic), inputs_of(case)
    outputs = run_onnx(export(module, folder, opset=opset), *inputs)
    result = run(module, inputs)
    expected = {f"out{i}": np.asarray(x) for i, x in enumerate(result.outputs)}
    for place, weight in enumerate(inputs):
        if (name := f"arg{place}{UPDATED}") in outputs:
            expected[name] = weight
    expected |= {f"arg{x.index}{UPDATED}": x.value for x in result.changed}
    assert list(outputs) == list(expected)
    actual, expected = list(outputs.values()), list(expected.values())
    assert_same_results(actual, expected)
    for got, wanted in zip(actual, expected, strict=True):
        if got.dtype == np.float64 and got.ndim:
            np.testing.assert_allclose(got, wanted, rtol=1e-10, atol=1e-12)


def check_everywhere(case, folder):
    """Under other opsets or with unknown sizes it may be refused, but not wrong."""
    check(case, folder)
    variants = [{"dynamic": 1}]
    if IS_THOROUGH:
        variants += [{"dynamic": 9}, *({"opset": n} for n in (13, 17, OPSETS[-1]))]
    for variant in variants:
        with suppress(FaultError, PrimitiveError):
            check(case, folder, **variant)
