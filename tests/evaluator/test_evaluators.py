"""The standard, Python and uniform evaluators, and DoSignature's casts."""

import numpy as np
import pytest
from xdsl.dialects.builtin import f32

from xdsl_anf.dialect import PrimitiveAttr
from xdsl_anf.dialect.types import tensor_type
from xdsl_anf.evaluator import (
    ANY,
    AbstractScalar,
    AbstractTensor,
    AbstractTuple,
    Inferred,
    PrimitiveDef,
    PrimitiveError,
    clear_caches,
    evaluate,
    from_value,
    objection,
    python_rule,
    registered,
)
from xdsl_anf.evaluator.abstract import U_MONAD, UNDETERMINED, UNKNOWN

VECTOR = AbstractTensor(np.float32, (3,))


def folded(primitive, *values, **options):
    return evaluate(primitive, list(map(from_value, values)), **options).abstract


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("ScalarDiv", (7, 2), 3),
        ("ScalarDiv", (-7, 2), -3),
        ("ScalarMod", (-7, 3), -1),
        ("ScalarMod", (-7.5, 2.0), 0.5),
        ("ScalarFloordiv", (16777217, 1), 16777216),
        ("ScalarFloordiv", (-7, 2), -4),
        ("ScalarPow", (2, -1), 0),
        ("ScalarPow", (2, 10), 1024),
        ("scalar_eq", (1e-20, 2e-20), True),
        ("scalar_ne", (1e-20, 2e-20), False),
        ("scalar_lt", (1, 1.5), True),
        ("scalar_le", (2, 1), False),
        ("scalar_gt", (2, 1), True),
        ("scalar_ge", (1, 1), True),
        ("ScalarAdd", (1, 2.5), np.float64(3.5)),
        ("ScalarSub", (np.int32(1), 2.5), -1.5),
        ("ScalarMul", (np.int32(3), np.int32(2)), np.int32(6)),
        ("ScalarUadd", (2,), 2),
        ("ScalarUsub", (2.0,), -2.0),
        ("scalar_log", (1.0,), 0.0),
        ("bool_not", (0,), True),
        ("bool_and", (True, False), False),
        ("bool_or", (True, False), True),
        ("bool_eq", (True, True), True),
    ],
)
def test_scalars_fold_as_in_mindspore_1(name, operands, expected):
    assert folded(name, *operands) == from_value(expected)


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("ScalarDiv", (7, 2), 3.5),
        ("ScalarMod", (-7, 3), 2),
        ("ScalarAdd", (1, 2.5), 3.5),
    ],
)
def test_scalars_fold_as_in_mindspore_2(name, operands, expected):
    primitive = PrimitiveAttr(name, kind="PrimFunc", prim_type=None)
    assert folded(primitive, *operands) == from_value(expected)


@pytest.mark.parametrize(
    ("name", "operands", "message"),
    [
        ("ScalarAdd", (2**63 - 1, 1), "overflows Int64"),
        ("ScalarMul", (np.int32(2**30), np.int32(2)), "overflows Int32"),
        ("ScalarDiv", (1, 0), "divisor is zero"),
        ("ScalarMod", (1.0, 0.0), "divisor is zero"),
        ("ScalarFloordiv", (1, 0), "divisor is zero"),
        ("ScalarAdd", (1,), r"takes 2 operands \(x, y\), but is given 1"),
        ("ScalarAdd", (1, np.ones(1)), "must be a scalar"),
    ],
)
def test_uniform_errors(name, operands, message):
    with pytest.raises(PrimitiveError, match=message):
        folded(name, *operands)


def test_with_folding_off_only_the_type_is_left():
    assert folded("ScalarDiv", 1, 0, fold=False) == AbstractScalar(np.dtype("int64"))


def operand(value):
    return AbstractTensor(value, (2,)) if isinstance(value, str) else from_value(value)


def wrapped(name):
    return PrimitiveAttr(f"S-Prim-{name}", kind="DoSignaturePrimitive")


@pytest.mark.parametrize(
    ("x", "y", "expected"),
    [
        ("int64", "float16", "float16"),
        ("float16", 2.5, "float16"),
        ("int32", 2.5, "float32"),
        ("int32", 2, "int32"),
        ("int8", "uint8", "int16"),
        ("bool", 2, "int64"),
        ("uint32", "uint32", "uint32"),
    ],
)
def test_implicit_casts(x, y, expected):
    result = evaluate(wrapped("Mul"), [operand(x), operand(y)]).abstract
    assert result == operand(expected)


def test_a_type_without_a_rank_is_not_cast():
    with pytest.raises(PrimitiveError, match="no implicit cast"):
        evaluate(wrapped("Add"), [operand("uint32"), operand("int32")])


@pytest.mark.parametrize(
    "primitive",
    ["Mul", "ScalarAdd", PrimitiveAttr("Mul", prim_type=2), wrapped("Mul"), "Depend"],
)
def test_undetermined_spreads(primitive):
    assert evaluate(primitive, [VECTOR, UNDETERMINED]).abstract is UNDETERMINED


def test_undetermined_stops_at_structure_and_environments():
    def result(name, *operands):
        return evaluate(name, operands).abstract

    assert result("MakeTuple", UNDETERMINED) == AbstractTuple((UNDETERMINED,))
    assert result("Switch", UNDETERMINED, VECTOR, VECTOR) == VECTOR
    assert result("Load", VECTOR, UNDETERMINED) == VECTOR
    assert result("UpdateState", U_MONAD, UNDETERMINED) == U_MONAD
    assert result("EnvironGet", UNDETERMINED, UNDETERMINED, VECTOR) == VECTOR


def test_standard_checks_then_infers_then_folds():
    steps = []

    def check(x):
        steps.append("check")
        if x.shape != (3,):
            raise PrimitiveError("it wants three")

    def infer(x):
        steps.append("infer")
        return Inferred(AbstractScalar(np.dtype("int64")), {"seen": True})

    def infer_value(x):
        steps.append("fold")
        return 3 if x.dtype == np.float32 else None

    primitive = PrimitiveAttr("Size3", prim_type=4)
    with registered(PrimitiveDef("Size3", infer=infer, check=check, fold=infer_value)):
        assert evaluate(primitive, [VECTOR]) == Inferred(from_value(3), {"seen": True})
        assert steps == ["check", "infer", "fold"]
        assert evaluate(primitive, [AbstractTensor("int8", (3,))]).abstract.value is ANY
        with pytest.raises(PrimitiveError, match="it wants three"):
            evaluate(primitive, [AbstractTensor("int8", (4,))])


def test_a_rule_that_returns_its_operand_does_not_return_its_elements():
    with registered(PrimitiveDef("Noise", infer=lambda x: x)):
        assert folded("Noise", np.ones(3, np.float32)) == VECTOR


def test_python_inference_is_cached_with_its_attributes():
    calls = []

    def infer(x):
        calls.append(x)
        return Inferred(x, {"rank": len(x.shape)})

    primitive = PrimitiveAttr("Ranked", prim_type=2)
    with registered(PrimitiveDef("Ranked", infer=infer)):
        first = evaluate(primitive, [VECTOR])
        assert evaluate(primitive, [VECTOR, U_MONAD]) == first
        assert first.attributes == {"rank": 1}
        assert len(calls) == 1
        evaluate(primitive, [operand("int8")])
        clear_caches()
        evaluate(primitive, [VECTOR])
        assert len(calls) == 3


def test_python_inference_on_dictionaries():
    @python_rule
    def infer(x):
        pair = x["shape"] * 2, []
        return {"shape": pair, "dtype": (x["dtype"], f32), "value": (None, 0.5)}

    def custom(count):
        return PrimitiveAttr("Pair", {"output_num": count}, prim_type=3)

    with registered(PrimitiveDef("Pair", infer=infer)):
        expected = AbstractTuple((AbstractTensor("float32", (3, 3)), from_value(0.5)))
        assert evaluate(custom(2), [VECTOR]).abstract == expected
        with pytest.raises(PrimitiveError, match="output_num is 3, but it gives 2"):
            evaluate(custom(3), [VECTOR])
        with pytest.raises(PrimitiveError, match="cannot take a dictionary"):
            folded(custom(2), {"a": 1})


def test_a_rule_must_give_an_abstract_value():
    broken = PrimitiveDef("Broken", infer=lambda x: x.shape)
    with registered(broken), pytest.raises(PrimitiveError, match="no abstract value"):
        evaluate("Broken", [VECTOR])


def test_what_cannot_be_known_is_unknown():
    assert evaluate("Mystery", [VECTOR]).abstract is UNKNOWN
    assert evaluate("Neg", [UNKNOWN]).abstract is UNKNOWN


def test_objection():
    wide, tall = tensor_type(f32, (2, 3)), tensor_type(f32, (3, 2))
    assert objection(PrimitiveAttr("MatMul"), [wide, tall]) is None
    assert "differ" in objection(wrapped("MatMul"), [wide, wide])
