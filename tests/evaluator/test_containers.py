"""The primitives that are not about tensors: each kernel, and its rule beside it."""

import numpy as np
import pytest
from xdsl.dialects.builtin import f32, i32

from xdsl_anf.dialect import PrimitiveAttr
from xdsl_anf.evaluator import PrimitiveError, Ref, evaluate, from_value
from xdsl_anf.evaluator.primitives.application import application
from xdsl_anf.evaluator.values import Keyword, Monad

TABLE = {"a": 1, "b": 2.0}


def apply(name, *operands):
    return application(PrimitiveAttr(name))(*operands)


def infer(name, *operands):
    return evaluate(name, list(map(from_value, operands))).abstract


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("make_list", (1, Monad.U), [1, Monad.U]),
        ("list_getitem", ([1, 2.0], -1), 2.0),
        ("tuple_setitem", ((1, 2), 0, (3,)), ((3,), 2)),
        ("list_setitem", ([1, 2], -1, "a", Monad.U), [1, "a"]),
        ("list_append", ([1], 2.0), [1, 2.0]),
        ("ListInsert", ([1, 2], 1, None), [1, None, 2]),
        ("SequenceAdd", ((1,), (2.0,)), (1, 2.0)),
        ("SequenceMul", ([1], 2), [1, 1]),
        ("SequenceSlice", ((1, 2, 3), 1, None, 1), (2, 3)),
        ("tuple_reversed", ((1, 2.0),), (2.0, 1)),
        ("ListToTuple", ([1],), (1,)),
        ("TupleToList", ((1,),), [1]),
        ("list_len", ([1, 2],), 2),
        ("make_range", (1, 4), (1, 2, 3)),
        ("make_slice", (1, None, 2), slice(1, None, 2)),
        ("SliceGetItem", (slice(1, 5), "stop"), 5),
        ("make_dict", (("a", "b"), (1, 2.0)), TABLE),
        ("dict_getitem", (TABLE, "b"), 2.0),
        ("dict_setitem", (TABLE, "a", ()), {"a": (), "b": 2.0}),
        ("dict_getkeys", (TABLE,), ("a", "b")),
        ("dict_getvalues", (TABLE,), (1, 2.0)),
        ("dict_items", (TABLE,), [("a", 1), ("b", 2.0)]),
        ("in_dict", ("a", TABLE), True),
        ("not_in_dict", ("a", TABLE), False),
        ("make_keyword_arg", ("k", 1), Keyword("k", 1)),
        ("extract_keyword_arg", ("k", Keyword("k", 1)), 1),
        ("switch_layer", (np.array(-1), (1, 2)), 2),
        ("is_", (None, None), True),
        ("is_not", (1, None), True),
        ("Cond", ((), False), False),
        ("JoinedStr", ("n = ", 3), "n = 3"),
        ("string_concat", ("a", "b"), "ab"),
        ("string_lt", ("a", "b"), True),
        ("ScalarCast", (2.5, i32), np.int32(2)),
        ("ScalarToTensor", (2, f32), np.array(2, np.float32)),
        ("TupleToTensor", ((1, 2),), np.array([1, 2])),
        ("array_to_scalar", (np.array(2, np.int32),), np.int32(2)),
        ("TensorToTuple", (np.array([1, 2]),), (1, 2)),
        ("array_len", (np.ones((3, 2)),), 3),
        ("broadcast_shape", ((2, 1), (3,)), (2, 3)),
    ],
)
def test_kernel_and_rule_agree(name, operands, expected):
    assert from_value(apply(name, *operands)) == from_value(expected)
    assert infer(name, *operands) == from_value(expected)


@pytest.mark.parametrize("evaluator", [apply, infer])
@pytest.mark.parametrize(
    ("name", "operands", "message"),
    [
        ("list_setitem", ([1], 1, 0), r"outside the range \[-1, 1\)"),
        ("TupleGetItem", (1, 0), "tuple or list"),
        ("dict_getitem", (TABLE, "c"), "'c' is not among"),
        ("dict_getitem", ((), "c"), "dictionary"),
        ("make_dict", (("a",), ()), "1 keys but 0 values"),
        ("extract_keyword_arg", ("j", Keyword("k", 1)), "keyword j, not k"),
        ("make_range", (10**9,), "too long"),
        ("Switch", ("yes", 1, 2), "cannot be a condition"),
    ],
)
def test_both_object(evaluator, name, operands, message):
    with pytest.raises(PrimitiveError, match=message):
        evaluator(name, *operands)


def test_environments_are_keyed_by_the_weight():
    first, second = Ref(np.zeros(1)), Ref(np.zeros(1))
    key = apply("RefToEmbed", first)
    once = apply("EnvironSet", apply("EnvironCreate"), key, np.ones(1))
    twice = apply("EnvironAdd", once, once)
    assert apply("EnvironGet", twice, apply("RefToEmbed", first), None) == 2
    assert apply("EnvironGet", twice, apply("RefToEmbed", second), None) is None


def test_what_stops_a_program():
    with pytest.raises(PrimitiveError, match="raises ValueError: too large"):
        apply("raise", "ValueError", "too large", Monad.IO)
    with pytest.raises(PrimitiveError, match=r"assertion failed: \(3\)"):
        apply("Assert", np.array(False), (3,))
    assert apply("Assert", np.array(True), (3,)).shape == (1,)
