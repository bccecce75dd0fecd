"""Abstract values: types, joins, subtypes, and the view that Python inference has."""

import numpy as np
import pytest
from xdsl.dialects.builtin import f32, i64
from xdsl.parser import Parser

from support.mlir import context
from xdsl_anf.dialect.types import tensor_type
from xdsl_anf.evaluator import (
    ANY,
    AbstractTensor,
    AbstractTuple,
    PrimitiveError,
    from_type,
    from_value,
    is_subtype,
    join,
    to_dictionary,
)


def typed(text):
    return Parser(context(), text).parse_type()


def any_of(text):
    return from_type(typed(text))


@pytest.mark.parametrize(
    "text",
    [
        "i32",
        "tensor<*xbf16>",
        "tensor<?x2xf32, #anf.bounds<(1, 2), (6, 2)>>",
        '!anf.ref<tensor<3xf32>, "w", parameter>',
        "tuple<!anf.func, !anf.list<!anf.string, none>, !anf.type>",
        '!anf.dict<("k"), (!anf.keyword<"k", !anf.slice<i64, none, none>>)>',
        '!anf.record<"Point", ("u"), (!anf.jtagged<!anf.env>)>',
        "tuple<!anf.umonad, !anf.undetermined, !anf.unknown, index>",
    ],
)
def test_a_type_survives(text):
    assert any_of(text).type == typed(text)


def test_a_constant_is_carried_until_it_is_broadened():
    value = from_value((1, [2.5, "a"], {"k": None}))
    assert value.value == (1, [2.5, "a"], {"k": None})
    assert value.broaden().value is ANY
    assert value.broaden().type == value.type


def test_constants_are_compared_by_their_bits():
    assert from_value(float("nan")) == from_value(float("nan"))
    assert from_value(0.0) != from_value(-0.0)
    assert join(from_value(np.ones(2)), from_value(np.ones(2))).value.sum() == 2
    assert join(from_value(np.ones(2)), from_value(np.zeros(2))).value is ANY
    assert join(from_value(1), from_value(2)) == any_of("i64")


@pytest.mark.parametrize(
    ("a", "b", "joined"),
    [
        ("tensor<2xi8>", "tensor<4xi8>", "tensor<?xi8, #anf.bounds<(2), (4)>>"),
        ("tensor<2xi8>", "tensor<?xi8>", "tensor<?xi8>"),
        ("tensor<2xi8>", "tensor<*xi8>", "tensor<*xi8>"),
        (
            '!anf.ref<tensor<i8>, "a">',
            '!anf.ref<tensor<i8>, "b">',
            "!anf.ref<tensor<i8>>",
        ),
        ("tuple<!anf.ref<tensor<i8>>>", "tuple<tensor<i8>>", "tuple<tensor<i8>>"),
        ("!anf.problem", "!anf.func", "!anf.func"),
        ("!anf.unknown", "i1", "!anf.unknown"),
    ],
)
def test_join(a, b, joined):
    assert join(any_of(a), any_of(b)) == join(any_of(b), any_of(a)) == any_of(joined)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("tensor<2xi8>", "tensor<2x2xi8>"),
        ("tensor<i8>", "tensor<i16>"),
        ("tensor<i8>", "i8"),
        ("tuple<i8>", "tuple<i8, i8>"),
        ("tuple<i8>", "!anf.list<i8>"),
        ('!anf.keyword<"a", i8>', '!anf.keyword<"b", i8>'),
        ("!anf.umonad", "!anf.iomonad"),
    ],
)
def test_what_does_not_join(a, b):
    with pytest.raises(PrimitiveError):
        join(any_of(a), any_of(b))


@pytest.mark.parametrize(
    ("value", "model", "expected"),
    [
        ("!anf.func", '!anf.generic<"Object">', True),
        ("tuple<i8>", '!anf.generic<"Tuple">', True),
        ("!anf.list<i8>", '!anf.generic<"Tuple">', False),
        ("!anf.list<i8>", "tuple<i8>", False),
        ("tuple<i8, f32>", 'tuple<i8, !anf.generic<"Float">>', True),
        ("tuple<i8, f32>", "tuple<i8>", False),
        ("tensor<2xf32>", "tensor<7x7xf32>", True),
        ("tensor<2xf32>", "tensor<2xf16>", False),
        ("tensor<f32>", '!anf.generic<"Number">', False),
        ("i8", '!anf.generic<"Number">', True),
        ("i8", "i16", False),
        ('!anf.record<"A", ("u"), (i8)>', '!anf.record<"A", ("u"), (i8)>', True),
        ('!anf.record<"A", ("u"), (i8)>', '!anf.record<"B", ("u"), (i8)>', False),
    ],
)
def test_is_subtype(value, model, expected):
    assert is_subtype(any_of(value), typed(model)) is expected


def test_any_other_model_is_an_error():
    with pytest.raises(TypeError, match="cannot be a model"):
        is_subtype(any_of("!anf.string"), typed("!anf.string"))


TENSOR = tensor_type(f32, None)


@pytest.mark.parametrize(
    ("value", "shape", "dtype", "known"),
    [
        (from_value(3), [], i64, 3),
        (from_value("a"), [], typed("!anf.string"), "a"),
        (from_value(f32), [], typed("!anf.type"), f32),
        (from_value(slice(1)), [], typed("!anf.slice<none, i64, none>"), slice(1)),
        (from_value(None), None, None, None),
        (from_value(...), None, ..., ...),
        (any_of("!anf.ref<tensor<2xf32>>"), [2], TENSOR, None),
        (from_value([1, 2]), [[], []], [i64, i64], [1, 2]),
        (AbstractTuple((from_value(1), any_of("f32"))), ([], []), (i64, f32), None),
        (any_of("!anf.func"), None, typed("!anf.func"), None),
        (any_of("!anf.umonad"), None, typed("!anf.umonad"), None),
    ],
)
def test_the_python_view(value, shape, dtype, known):
    assert to_dictionary(value) == {"shape": shape, "dtype": dtype, "value": known}


def test_the_python_view_of_bounds():
    tensor = AbstractTensor("float32", (-1,), ((1,), (6,)), value_bounds=((0,), (9,)))
    view = to_dictionary(tensor)
    assert (view["min_shape"], view["max_shape"]) == ([1], [6])
    assert (view["min_value"], view["max_value"]) == ((0,), (9,))


def test_a_dictionary_has_no_python_view():
    with pytest.raises(TypeError, match="dictionary"):
        to_dictionary(from_value({"a": 1}))
