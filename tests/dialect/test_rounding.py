"""Which floats of a dump count as rounded, and that no pass computes with them."""

import numpy as np
import pytest

from support.mlir import parse
from xdsl_anf import dialect as anf
from xdsl_anf.driver import apply_passes, load, save, to_text
from xdsl_anf.evaluator.primitives.matching import array_of
from xdsl_anf.reader.ir import read_ir


def dump(constant):
    return read_ir(
        "# IR entry: @f\nsubgraph @f() {\n"
        f"  %0(a) = PrimFunc_ScalarSub({constant}, F32(1))\n  Return(%0)\n}}\n"
    )


def first_constant(module):
    return next(op for op in module.walk() if isinstance(op, anf.ConstantOp))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("F32(0.333333)", True),
        ("F32(-1.23457e-05)", True),
        ("F32(1e+06)", True),
        ("F32(-1e+09)", True),
        ("F32(100000)", True),
        ("F64(3.14159)", True),
        ("(I64(1), F32(0.797885))", True),
        ("Tensor(shape=[], dtype=Float32, value=0.707107)", True),
        ("Tensor(shape=[2], dtype=Float64, value=[1.00000000 3.33333333e-01])", True),
        ("Tensor(shape=[2], dtype=Float32, value=[1.00000000 3.33333343e-01])", False),
        ("Tensor(shape=[], dtype=Float16, value=0.333252)", False),
        ("F32(0.33333334)", False),
        ("F32(0.044715)", False),
        ("F32(1e-05)", False),
        ("F32(0)", False),
        ("F32(inf)", False),
        ("I64(1234567)", False),
    ],
)
def test_what_counts_as_rounded(text, expected):
    assert anf.is_rounded(first_constant(dump(text))) is expected


@pytest.mark.parametrize("format", ["mlir", "dat", "ir"])
def test_text_keeps_rounded_and_exact_apart(format, tmp_path):
    rounded = dump("F32(1e+06)")
    exact = parse(to_text(rounded, "mlir").replace(", anf.rounded", ""))
    for module, expected in ((rounded, True), (exact, False)):
        save(module, tmp_path / f"m.{format}")
        constant = first_constant(load(tmp_path / f"m.{format}"))
        assert anf.is_rounded(constant) is expected


@pytest.mark.parametrize("passes", ["canonicalize", "anf-infer{fold=true}"])
@pytest.mark.parametrize(("text", "stays"), [("F32(1e+06)", True), ("F32(2.5)", False)])
def test_a_rounded_float_is_not_folded(text, stays, passes):
    module = dump(text)
    apply_passes(module, passes)
    assert ("ScalarSub" in to_text(module, "mlir")) is stays


def test_a_pattern_gets_a_rounded_float_only_by_asking():
    value = first_constant(dump("F32(1e+06)")).result
    assert array_of(value) is None
    assert array_of(value, rounded=True) == np.float32(1e6)
