"""Elementwise primitives, against Python's own mathematics and worked values."""

import math
import operator

import ml_dtypes
import numpy as np
import pytest
from xdsl.dialects import builtin

from support.primitives import apply, case, check, f32, first, i32, i64

INF, NAN = math.inf, math.nan


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


FUNCTIONS = {
    **{
        name: getattr(math, name.lower())
        for name in [
            "Sin",
            "Cos",
            "Tan",
            "Asin",
            "ACos",
            "Atan",
            "Sinh",
            "Cosh",
            "Tanh",
            "Asinh",
            "Atanh",
            "Exp",
            "Exp2",
            "Expm1",
            "Log1p",
            "Erf",
            "Erfc",
            "Floor",
            "Ceil",
            "Trunc",
        ]
    },
    "Neg": operator.neg,
    "Abs": abs,
    "Square": lambda x: x * x,
    "Reciprocal": lambda x: 1 / x,
    "Sinc": lambda x: math.sin(math.pi * x) / (math.pi * x),
    "Sigmoid": sigmoid,
    "SiLU": lambda x: x * sigmoid(x),
    "Softplus": lambda x: math.log(1 + math.exp(x)),
    "Softsign": lambda x: x / (1 + abs(x)),
    "Mish": lambda x: x * math.tanh(math.log(1 + math.exp(x))),
    "Elu": lambda x: x if x > 0 else math.exp(x) - 1,
    "GeluExt": lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2,
    "FastGeLU": lambda x: x * sigmoid(1.702 * x),
}
OF_POSITIVES = {
    **{
        name: getattr(math, name.lower())
        for name in ["Sqrt", "Log", "Log2", "Log10", "Acosh"]
    },
    "Rsqrt": lambda x: x**-0.5,
}


@pytest.mark.parametrize("name", FUNCTIONS | OF_POSITIVES)
@pytest.mark.parametrize(
    ("dtype", "rtol"),
    [
        ("float64", 1e-12),
        ("float32", 1e-5),
        ("float16", 1e-3),
        (ml_dtypes.bfloat16, 8e-3),
    ],
)
def test_function(name, dtype, rtol):
    points = [1.25, 2, 9] if name in OF_POSITIVES else [-0.75, -0.125, 0.25, 0.875]
    result = apply(name, np.array(points, dtype))
    assert result.dtype == dtype
    expected = list(map((FUNCTIONS | OF_POSITIVES)[name], points))
    np.testing.assert_allclose(result.astype(float), expected, rtol)


def test_the_error_function_is_accurate_everywhere():
    x = np.concatenate([np.linspace(-9, 9, 721), [1e-300, 25, -INF, INF, NAN]])
    np.testing.assert_allclose(apply("Erf", x), list(map(math.erf, x)), 1e-14)
    np.testing.assert_allclose(apply("Erfc", x), list(map(math.erfc, x)), 1e-12)


def test_erfinv_undoes_erf():
    y = np.array([-1, -0.999999999, -0.3, 0, 1e-20, 0.5, 0.97, 1])
    np.testing.assert_allclose(list(map(math.erf, apply("Erfinv", y))), y, 1e-14)


N, M = i32([7, -7, 7, -7]), i32([2, 2, -2, -2])
KINKS = f32([-4, -1, 0, 0.25, 3, 7])
A, B = f32([[1], [5]]), f32([1, 2, 8])
BIG = 2**62 + 1
YES_NO = np.array([True, False])

CASES = [
    case("Add", A, B, gives=[[2, 3, 9], [6, 7, 13]]),
    case("Sub", A, B, gives=[[0, -1, -7], [4, 3, -3]]),
    case("Mul", A, B, gives=[[1, 2, 8], [5, 10, 40]]),
    case("RealDiv", A, B, gives=[[1, 0.5, 0.125], [5, 2.5, 0.625]]),
    case("Pow", A, B, gives=[[1, 1, 1], [5, 25, 390625]]),
    case("Maximum", A, B, gives=[[1, 2, 8], [5, 5, 8]]),
    case("Minimum", A, B, gives=[[1, 1, 1], [1, 2, 5]]),
    case("SquaredDifference", A, B, gives=[[0, 1, 49], [16, 9, 9]]),
    case("Less", B, f32(2), gives=np.array([True, False, False])),
    case("LessEqual", B, f32(2), gives=np.array([True, True, False])),
    case("Greater", B, f32(2), gives=np.array([False, False, True])),
    case("GreaterEqual", B, f32(2), gives=np.array([False, True, True])),
    case("Equal", f32([1, NAN]), f32([1, NAN]), gives=YES_NO),
    case("NotEqual", f32([1, NAN]), f32([1, NAN]), gives=~YES_NO),
    case("LogicalAnd", YES_NO, np.array(True), gives=YES_NO),
    case("LogicalOr", YES_NO, np.array(False), gives=YES_NO),
    case("LogicalXor", YES_NO, np.array(True), gives=~YES_NO),
    case("LogicalNot", YES_NO, gives=~YES_NO),
    case("Select", YES_NO, f32([1, 2]), f32([[3], [4]]), gives=[[1, 3], [1, 4]]),
    case("MaskedFill", i32([1, 2]), YES_NO, 9.5, gives=i32([9, 2])),
    case("AddN", (B, B, B), gives=[3, 6, 24]),
    case("PrimFunc_AddExt", B, B, 2, gives=[3, 6, 24]),
    case("PrimFunc_SubExt", B, B, 3, gives=[-2, -4, -16]),
    case("Addcmul", B, B, B, f32(2), gives=[3, 10, 136]),
    case("Lerp", f32(0), B, 0.25, gives=[0.25, 0.5, 2]),
    case("PrimFunc_ClampScalar", B, 1.5, None, gives=[1.5, 2, 8]),
    case("PrimFunc_ClampTensor", B, f32(2), f32(3), gives=[2, 2, 3]),
    case("DivNoNan", f32([1, 1]), f32([0, 4]), gives=[0, 0.25]),
    case("Xlogy", f32([0, 2]), f32([0, math.e]), gives=[0, 2]),
    case("Round", f32([0.5, 1.5, -2.5]), gives=[0, 2, -2]),
    case("NanToNum", f32([NAN, INF, 1]), 3.0, 4.0, None, gives=[3, 4, 1]),
    # Signs in integer division.
    case("RealDiv", N, M, gives=i32([3, -3, -3, 3])),
    case("Div", N, M, gives=i32([3, -3, -3, 3])),
    case("PrimFunc_Div", N, M, gives=[3.5, -3.5, -3.5, 3.5]),
    case("FloorDiv", N, M, gives=i32([3, -4, -4, 3])),
    case("PrimFunc_DivMod", N, M, 1, gives=i32([3, -3, -3, 3])),
    case("PrimFunc_DivMod", N, M, 2, gives=i32([3, -4, -4, 3])),
    case("Mod", N, M, gives=i32([1, -1, 1, -1])),
    case("FloorMod", N, M, gives=i32([1, 1, -1, -1])),
    case("FloorDiv", i32([5, -5, 0]), i32(0), gives=i32([2**31 - 1, -(2**31), 0])),
    case("Pow", i32([2, 1, -1, -1]), i32([-1, -2, -3, -2]), gives=i32([0, 1, -1, 1])),
    # Integers wrap, and never pass through a float.
    case(
        "Add", np.array(100, "int8"), np.array(100, "int8"), gives=np.array(-56, "int8")
    ),
    case("TruncateDiv", i64(-BIG), i64(1), gives=i64(-BIG)),
    case("Floor", i64(BIG), gives=i64(BIG)),
    case("BitwiseXor", i32(12), i32(10), gives=i32(6)),
    case("RightShift", i32(-8), i32(1), gives=i32(-4)),
    case("PopulationCount", i32([-1, 5]), gives=np.array([32, 2], "uint8")),
    # MindSpore's implicit casts.
    case("PrimFunc_Muls", i32([3]), 2.5, gives=[7.5]),
    case(
        "PrimFunc_Muls", np.array([3], "float16"), 2.5, gives=np.array([7.5], "float16")
    ),
    case("PrimFunc_Muls", YES_NO, 2, gives=i64([2, 0])),
    case(
        "PrimFunc_Add", i64([1]), np.ones(1, "float16"), gives=np.array([2], "float16")
    ),
    case("PrimFunc_LessScalar", i32([2, 3]), 2.5, gives=YES_NO),
    case("PrimFunc_Divs", i32([3]), 2, gives=[1.5]),
    case("PrimFunc_Exp", i32([0]), gives=[1]),
    case("Cast", f32([-1.5, 2.9]), builtin.i32, gives=i32([-1, 2])),
    case("Cast", 3, dst_type=builtin.f32, gives=3),
    case("PrimFunc_Cast", f32([-1.5, 300.7]), 37, gives=np.array([255, 44], "uint8")),
    case("PrimFunc_Cast", f32([0.5, 0]), 30, gives=YES_NO),
    # Activations that are made of pieces.
    case("ReLU", KINKS, gives=[0, 0, 0, 0.25, 3, 7]),
    case("ReLU6", KINKS, gives=[0, 0, 0, 0.25, 3, 6]),
    case("HSigmoid", KINKS, gives=[0, 1 / 3, 0.5, 13 / 24, 1, 1]),
    case("HSwish", KINKS, gives=[0, -1 / 3, 0, 13 / 96, 3, 7]),
    case("HShrink", KINKS, lambd=1.0, gives=[-4, 0, 0, 0, 3, 7]),
    case("SoftShrink", KINKS, gives=[-3.5, -0.5, 0, 0, 2.5, 6.5]),
    case("PrimFunc_LeakyReLUExt", KINKS, 0.5, gives=[-2, -0.5, 0, 0.25, 3, 7]),
    case("PrimFunc_Hardtanh", KINKS, -2, 2, gives=[-2, -1, 0, 0.25, 2, 2]),
    case("GeLU", f32([1, -2]), gives=[0.841192, -0.0454023]),
    case("SeLU", f32([1, -INF]), gives=[1.050701, -1.7580993]),
    case("ReluGrad", f32([5, 5, 5]), f32([-1, 0, 1]), gives=[0, 0, 5]),
    case("MaximumGrad", f32(2), B, B, gives=(1, [0, 2, 8])),
    case("MinimumGrad", f32(2), B, B, gives=(10, [1, 0, 0])),
    case("PrimFunc_MaximumGrad", f32(2), B, B, True, True, gives=(2, [0, 1, 8])),
]


@pytest.mark.parametrize("row", CASES, ids=first)
def test_worked_value(row):
    check(row)
