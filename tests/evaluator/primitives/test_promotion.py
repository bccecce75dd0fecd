"""The dtype that mixed operands are computed in."""

import ml_dtypes
import numpy as np
import pytest

from support.primitives import apply, assert_result, compute, f32, infer, tensor
from xdsl_anf.evaluator import PrimitiveError, from_value
from xdsl_anf.evaluator.primitives import binary, unary

BF16 = ml_dtypes.bfloat16


def ones(dtype, rank=1):
    return np.ones((2,) * rank, dtype)


@pytest.mark.parametrize(
    ("first", "second", "result"),
    [
        ("int8", "uint8", "int16"),
        ("bool", "uint32", "uint32"),
        ("int64", "float16", "float16"),
        ("int64", BF16, BF16),
        ("float16", BF16, "float32"),
        (BF16, "float32", "float32"),
        ("int64", "complex64", "complex64"),
        ("float64", "complex64", "complex128"),
    ],
)
def test_two_tensors(first, second, result):
    assert apply("PrimFunc_Add", ones(first), ones(second)).dtype == result
    assert apply("PrimFunc_Add", ones(second), ones(first)).dtype == result


def test_wide_unsigned_integers_mix_with_bool_only():
    with pytest.raises(PrimitiveError, match="between Int64 and UInt32"):
        compute("PrimFunc_Add", ones("uint32"), ones("int64"))


@pytest.mark.parametrize(
    ("name", "vector", "single", "result"),
    [
        ("Mul", "float16", "float32", "float16"),
        ("Div", "float16", "float64", "float16"),
        ("Mul", "uint8", "int64", "uint8"),
        ("Mul", "int64", "float16", "float16"),
        ("Add", "float16", "float32", "float32"),
    ],
)
def test_a_tensor_of_rank_0(name, vector, single, result):
    operands = ones(vector), ones(single, 0)
    for pair in (operands, operands[::-1]):
        assert compute(f"PrimFunc_{name}", *pair).dtype == result
        assert infer(f"PrimFunc_{name}", *pair).dtype == result


def test_a_factor_does_not_widen():
    halves, integers = ones("float16"), ones("int32")
    assert apply("PrimFunc_Lerp", halves, halves, f32(0.3)).dtype == "float16"
    sums = apply("PrimFunc_Addcmul", integers, integers, integers, np.array(2))
    assert_result(sums, np.full(2, 3, "int32"))


@pytest.mark.parametrize(
    ("definition", "operands", "result", "cast_to"),
    [
        (binary.mul, [tensor(2, dtype="float16"), tensor()], "float16", "float16"),
        (binary.less, [tensor(2, dtype="int8"), from_value(0.5)], "bool", "float32"),
        (binary.div, [tensor(2, dtype="int32")] * 2, "float32", "float32"),
        (binary.complex_, [tensor(2)] * 2, "complex64", "float32"),
        (unary.sqrt, [tensor(2, dtype="int64")], "float32", "float32"),
    ],
)
def test_what_operands_are_cast_to(definition, operands, result, cast_to):
    assert definition.operand_dtype(operands, np.dtype(result)) == cast_to


def test_complex_keeps_parts_that_are_not_finite():
    number = apply("PrimFunc_Complex", f32([0.5, np.inf]), f32([np.inf, -0.0]))
    assert number.tobytes() == f32([0.5, np.inf, np.inf, -0.0]).tobytes()


def test_the_sign_of_a_complex_number_is_its_direction():
    signs = apply("PrimFunc_Sign", np.array([3 - 4j, 0], "complex64"))
    assert_result(signs, np.array([0.6 - 0.8j, 0], "complex64"))
