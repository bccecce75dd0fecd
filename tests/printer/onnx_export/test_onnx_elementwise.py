"""Each elementwise rule against its kernel, on every pair of awkward numbers."""

import math

import numpy as np
import pytest

from support.case_programs import program_of
from support.onnx_models import export, run_onnx
from support.onnx_rules import IS_THOROUGH, case, check, check_everywhere, floats, over
from support.primitive_cases import Fixed
from support.primitives import f32, i32, i64
from xdsl_anf.dialect import FaultError
from xdsl_anf.evaluator.errors import PrimitiveError
from xdsl_anf.evaluator.primitives.common.pointwise import Elementwise
from xdsl_anf.transforms.export.onnx.rules import RULES, activations

DTYPES = ["float32", "int32", "uint8"]
if IS_THOROUGH:
    DTYPES += ["float16", "float64", "bool", "int8", "int16", "int64"]
    DTYPES += ["uint16", "uint32", "uint64"]


def awkward(dtype):
    if dtype == "bool":
        return np.array([False, True])
    if "float" in dtype:
        numbers = [0, 1e-4, 0.5, 1, 1.5, 2.5, 3.25, 7, 30, np.inf]
        return np.array([*numbers, *(-x for x in numbers[1:]), np.nan], dtype)
    limits = np.iinfo(dtype)
    numbers = [0, 1, 2, 3, 7, 40, -1, -2, -7, limits.min, limits.max, limits.max // 3]
    return np.array([n for n in numbers if n >= limits.min], dtype)


def arity(definition):
    return sum(not p.is_option for p in definition.signature.positional)


DEFINITIONS = [d for d in RULES if isinstance(d, Elementwise) and arity(d) <= 2]


@pytest.mark.parametrize("definition", DEFINITIONS, ids=lambda d: d.name)
def test_a_dtype_is_right_or_refused(definition, tmp_path):
    exported = []
    for dtype in DTYPES:
        x = awkward(dtype)
        if definition in activations.RULES and x.dtype.kind in "iu":
            x = x[abs(x.astype(float)) < 100]  # MindSpore has these for floats only.
        one = case(definition.name, *[x, x[:, None]][: arity(definition)])
        try:
            check(one, tmp_path)
            if IS_THOROUGH:
                exported.append(dtype)
                check(one, tmp_path, opset=13)
        except (FaultError, PrimitiveError):
            continue
        except Exception as error:
            error.add_note(f"in {dtype}")
            raise
        exported.append(dtype)
    assert {"float32", "int32"} & {*exported}


NUMBERS, INTEGERS = awkward("float32"), awkward("int64")


@over(
    *(
        case(name, INTEGERS, Fixed(i64(divisor)))
        for name in ("FloorDiv", "TruncateDiv", "Mod", "FloorMod")
        for divisor in (3, -3, -1, 0)
    ),
    *(case("Pow", INTEGERS, Fixed(i64(power))) for power in (0, 1, 13, -3)),
    *(case("DivMod", INTEGERS[:9], INTEGERS[:9, None], mode) for mode in (None, 1, 2)),
    case("DivMod", NUMBERS, NUMBERS[:, None], "floor"),
    case("RightShift", INTEGERS, Fixed(i64(3))),
    case("Mul", i32([1, 2]), 2.5),
    case("Add", i32([1, 2]), floats(2, dtype="float16")),
    case("AddN", [floats(2), floats(2) * 2, floats(2) * 3]),
    case("Select", np.array([True, False]), i64([1, 2]), i64([[3], [4]])),
    case("Select", *np.array([[True, False], [False, True], [True, True]])),
    case("ClampTensor", NUMBERS, -1.0, 2.0),
    case("ClampTensor", NUMBERS, 2.0, -1.0),
    case("ClampTensor", NUMBERS, None, 2.0),
    case("ClampTensor", NUMBERS, NUMBERS[:, None], None),
    case("Elu", NUMBERS, 0.3),
    case("CeLU", floats(9), 0.3),
    case("LeakyReLUExt", NUMBERS, 0.3),
    case("GeluExt", floats(9), "tanh"),
    case("PReLU", floats(2, 3, 4), floats(3)),
    case("PReLU", floats(4), floats(1)),
    case("Softmax", floats(2, 3, 4), axis=1),
    case("LogSoftmax", floats(2, 3), axis=0),
    case("Atan2", f32([0.0, -0.0, 1]), f32([[0.0], [-0.0], [-1]])),
    *(
        case("Cast", f32([-300.7, -1.5, 0, 2.9, 300]), d)
        for d in map(np.dtype, "?bBiQe")
    ),
    case("Cast", INTEGERS, np.dtype("int8")),
)
def test_options_and_constant_operands(case, tmp_path):
    check_everywhere(case, tmp_path)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("Expm1", f32([1e-10, -3e-6])),
        ("Log1p", f32([1e-10, -3e-6])),
        ("Erfc", f32([4, 8])),
    ],
)
def test_a_small_result_keeps_its_digits(name, x, tmp_path):
    exact = [getattr(math, name.lower())(number) for number in x.tolist()]
    (y,) = run_onnx(export(program_of(case(name, x)), tmp_path), x).values()
    np.testing.assert_allclose(y, exact, rtol=1e-5)
