"""What the specification has and JAX does not print, and what must be refused."""

import numpy as np
import pytest

from support.corpus import over_corpus
from support.lowering import lowered, outputs_of
from support.mlir import run_passes, through_text
from support.running import check_case
from xdsl_anf.dialect import FaultError, PrimitiveOp
from xdsl_anf.evaluator import run
from xdsl_anf.reader.source import ReadError

NAMES = {"float32": "f32", "int32": "i32", "int8": "i8", "uint8": "ui8", "bool": "i1"}
RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape, np.float32)


def type_of(array):
    return f"tensor<{''.join(f'{n}x' for n in array.shape)}{NAMES[array.dtype.name]}>"


def program(body, inputs, outputs):
    """`body` has `%a`, `%b` and so on, and gives `%r`. `TYPES` is their signature."""
    given, results = [type_of(x) for x in inputs], ", ".join(map(type_of, outputs))
    parameters = ", ".join(f"%{n}: {t}" for n, t in zip("abcde", given, strict=False))
    body = body.replace("TYPES", f"({', '.join(given)}) -> ({results})")
    returned = ", ".join(f"%r#{index}" for index in range(len(outputs)))
    return f"""func.func @main({parameters}) -> ({results}) {{
        {body.replace("F32", "tensor<f32>").replace("I32", "tensor<i32>")}
        return {returned} : {results}
    }}"""


def assert_gives(body, inputs, *expected):
    expected = [np.asarray(x) for x in expected]
    outputs = outputs_of(program(body, inputs, expected), *inputs)
    for actual, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(actual, wanted, 1e-5, 1e-5, strict=True)


@over_corpus("exports/stablehlo/*/program.mlir", "mlir/stablehlo*/*/program.mlir")
def test_export_gives_the_expected_result(path):
    module = lowered(path.read_bytes(), path.name)
    check_case(run_passes(module, "anf-validate{strict=true}"), path.parent)
    check_case(module := through_text(module), path.parent)
    check_case(run_passes(module, "anf-simplify,anf-validate"), path.parent)


@pytest.mark.parametrize("length", [1, 2, 5, 16, 37])
def test_sort_by_any_comparator_is_stable(length):
    keys = RANDOM.integers(0, 5, (length, 2), np.int32)
    values = floats(length, 2)
    order = np.argsort(-keys, 0, "stable")
    body = """%r:2 = "stablehlo.sort"(%a, %b) <{dimension = 0}> ({
      ^bb0(%x: I32, %y: I32, %u: F32, %v: F32):
        %gap = stablehlo.subtract %x, %y : I32
        %zero = stablehlo.constant dense<0> : I32
        %p = stablehlo.compare GE, %gap, %zero : (I32, I32) -> tensor<i1>
        stablehlo.return %p : tensor<i1>
    }) : TYPES"""
    inputs = keys, values
    assert_gives(body, inputs, *(np.take_along_axis(x, order, 0) for x in inputs))


HALVE_OR_SUBTRACT = """^bb0(%x: F32, %y: F32):
    %p = stablehlo.compare GT, %x, %y : (F32, F32) -> tensor<i1>
    %z = "stablehlo.if"(%p) ({
      %half = stablehlo.constant dense<0.5> : F32
      %0 = stablehlo.multiply %x, %half : F32
      stablehlo.return %0 : F32
    }, {
      %0 = stablehlo.subtract %y, %x : F32
      stablehlo.return %0 : F32
    }) : (tensor<i1>) -> F32
    stablehlo.return %z : F32"""


def halve_or_subtract(x, y):
    return np.where(x > y, x / 2, y - x)


def test_map_of_a_region_that_branches():
    x, y = floats(2, 3), floats(2, 3)
    dimensions = "<{dimensions = array<i64: 0, 1>}>"
    body = (
        f'%r = "stablehlo.map"(%a, %b) {dimensions} ({{{HALVE_OR_SUBTRACT}}}) : TYPES'
    )
    assert_gives(body, [x, y], halve_or_subtract(x, y))


@pytest.mark.parametrize("length", [3, 20])
def test_reduce_by_a_region_that_branches_goes_in_order(length):
    x, start = floats(length, 2), floats()
    expected = start
    for row in x:
        expected = halve_or_subtract(expected, row)
    dimensions = "<{dimensions = array<i64: 0>}>"
    region = f"({{{HALVE_OR_SUBTRACT}}})"
    body = f'%r = "stablehlo.reduce"(%a, %b) {dimensions} {region} : TYPES'
    assert_gives(body, [x, start], expected)


def test_reduce_in_a_wider_type():
    x = np.full(5, 100, np.int8)
    body = """%r = stablehlo.reduce(%a init: %b) across dimensions = [0] : TYPES
      reducer(%x: I32, %y: I32) {
        %sum = stablehlo.add %x, %y : I32
        stablehlo.return %sum : I32
      }"""
    assert_gives(body, [x, np.int8(1)[...]], np.int32(501))


def test_reduce_window_pads_with_its_initial_value():
    body = """%r = "stablehlo.reduce_window"(%a, %b) <{
        window_dimensions = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>
    }> ({
      ^bb0(%x: I32, %y: I32):
        %sum = stablehlo.add %x, %y : I32
        stablehlo.return %sum : I32
    }) : TYPES"""
    assert_gives(body, [np.int32([1, 2]), np.int32(10)[...]], np.int32([21, 13]))


def test_scatter_keeps_the_part_of_a_window_that_is_inside():
    body = """%r = "stablehlo.scatter"(%a, %b, %c) <{scatter_dimension_numbers =
        #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0],
          index_vector_dim = 1>}> ({
      ^bb0(%x: I32, %y: I32):
        stablehlo.return %y : I32
    }) : TYPES"""
    inputs = np.int32([0, 0, 0, 0]), np.int32([-1, 3]), np.int32([[1, 2], [3, 4]])
    assert_gives(body, inputs, np.int32([2, 0, 0, 3]))


def test_convolution_with_a_reversed_window():
    x, kernel = floats(1, 1, 6), floats(1, 1, 3)
    body = """%r = stablehlo.convolution(%a, %b)
      dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {reverse = [true]}
      {batch_group_count = 1, feature_group_count = 1} : TYPES"""
    expected = np.convolve(x.ravel(), kernel.ravel(), "valid")
    assert_gives(body, [x, kernel], expected[None, None])


def test_cholesky_reads_the_triangle_that_it_gives():
    factor = np.tril(floats(3, 3), -1) + np.eye(3, dtype=np.float32)
    whole, noise = factor @ factor.T, np.triu(floats(3, 3), 1)
    lower = "%r = stablehlo.cholesky %a, lower = true : TYPES"
    assert_gives(lower, [whole + noise], factor)
    assert_gives("%r = stablehlo.cholesky %a : TYPES", [whole + noise.T], factor.T)


def test_ops_of_early_exports():
    x, y = floats(2, 3), floats(3)
    assert_gives("%r = stablehlo.dot %a, %b : TYPES", [x, y], x @ y)
    assert_gives(
        '%r = stablehlo.einsum %a, %b, config = "ij,k->ki" : TYPES',
        [x, y],
        np.einsum("ij,k->ki", x, y),
    )
    assert_gives("%r = stablehlo.broadcast %a, sizes = [2] : TYPES", [y], [y, y])
    permutation = "{permutation = dense<[1, 0]> : tensor<2xi64>}"
    assert_gives(f'%r = "stablehlo.transpose"(%a) {permutation} : TYPES', [x], x.T)
    axes = "{broadcast_dimensions = array<i64: 0>}"
    body = f"%r = chlo.broadcast_maximum %a, %b {axes} : TYPES"
    assert_gives(body, [x.T, y], np.maximum(x, y).T)


def test_tuples_go_through_calls_and_loops():
    text = """!pair = tuple<tensor<i32>, tuple<>>
    func.func private @step(%p: !pair) -> !pair {
      %n = stablehlo.get_tuple_element %p[0] : (!pair) -> tensor<i32>
      %twice = stablehlo.add %n, %n : tensor<i32>
      %none = stablehlo.tuple : tuple<>
      %q = stablehlo.tuple %twice, %none : !pair
      return %q : !pair
    }
    func.func @main(%n: tensor<i32>, %limit: tensor<i32>) -> tensor<i32> {
      %none = stablehlo.tuple : tuple<>
      %start = stablehlo.tuple %n, %none : !pair
      %end = stablehlo.while(%p = %start) : !pair cond {
        %m = stablehlo.get_tuple_element %p[0] : (!pair) -> tensor<i32>
        %less = stablehlo.compare LT, %m, %limit
          : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %less : tensor<i1>
      } do {
        %q = func.call @step(%p) : (!pair) -> !pair
        stablehlo.return %q : !pair
      }
      %r = stablehlo.get_tuple_element %end[0] : (!pair) -> tensor<i32>
      return %r : tensor<i32>
    }"""
    assert outputs_of(text, 3, 20) == [24]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_high_half_of_every_product(dtype):
    x, y = np.indices((256, 256)).astype(dtype)
    tensor = type_of(x)
    body = f"%r = chlo.mulhi %a, %b : {tensor}, {tensor} -> {tensor}"
    assert_gives(body, [x, y], (x.astype(np.int32) * y >> 8).astype(dtype))


def test_batch_norms():
    x, dy, scale, offset = floats(5, 3), floats(5, 3), floats(3), floats(3)

    def normalise(x):
        return (x - x.mean(0)) / np.sqrt(x.var(0) + 0.25) * scale + offset

    def slope(place):
        step = np.zeros(x.shape)
        step[place] = 1e-6
        return ((normalise(x + step) - normalise(x - step)) * dy).sum() / 2e-6

    tail = "<{epsilon = 0.25 : f32, feature_index = 1}> : TYPES"
    mean, variance = x.mean(0), x.var(0)
    body = f'%r:3 = "stablehlo.batch_norm_training"(%a, %b, %c) {tail}'
    assert_gives(body, [x, scale, offset], normalise(x), mean, variance)
    body = f'%r = "stablehlo.batch_norm_inference"(%a, %b, %c, %d, %e) {tail}'
    assert_gives(body, [x, scale, offset, mean, variance], normalise(x))
    body = f'%r:3 = "stablehlo.batch_norm_grad"(%a, %b, %c, %d, %e) {tail}'
    dx = np.float32([*map(slope, np.ndindex(x.shape))]).reshape(x.shape)
    d_scale = (dy * (normalise(x) - offset) / scale).sum(0)
    assert_gives(body, [x, scale, mean, variance, dy], dx, d_scale, dy.sum(0))


@pytest.mark.parametrize(
    ("check", "error"), [("eq", 1e-6), ("close", 1e-2), ("almost_eq", 1e-2)]
)
def test_a_check_stops_the_run_if_it_fails(check, error):
    text = f"""func.func @main(%x: tensor<f32>, %y: tensor<f32>) {{
      stablehlo.custom_call @check.expect_{check}(%x, %y)
        : (tensor<f32>, tensor<f32>) -> ()
      return
    }}"""
    module = run_passes(lowered(text), "anf-simplify")
    run(module, [np.nan, np.nan])
    with pytest.raises(FaultError, match=f"check.expect_{check} found values that"):
        run(module, [1.0, 1 + error])


def test_an_unknown_call_stays_and_is_named_when_it_is_run():
    """Its name is also that of a primitive, which must not run in its place."""
    body = """%unused = stablehlo.custom_call @Neg(%a) : TYPES
      %r = stablehlo.abs %a : tensor<2xf32>"""
    x = floats(2)
    module = run_passes(lowered(program(body, [x], [x])), "anf-simplify,anf-validate")
    names = [op.prim.prim_name for op in module.walk() if isinstance(op, PrimitiveOp)]
    assert "custom_call_Neg" in names
    with pytest.raises(FaultError, match="custom_call_Neg"):
        run(module, [x])


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("transpose %a, dims = [0, 0]", "dims must be different axes"),
        ("slice %a [0:1]", "start_indices must have 2 entries, not 1"),
        ("concatenate %a, dim = 2", "dim must be different axes"),
        ("reverse %a, sizes = [0]", "Expected ':'"),
    ],
)
def test_a_malformed_op_is_pointed_at(op, reason):
    x = floats(2, 3)
    with pytest.raises(ReadError, match=f"(?s)test.mlir:2:.*{reason}"):
        lowered(program(f"%r = stablehlo.{op} : TYPES", [x], [x]))


@pytest.mark.parametrize(
    ("op", "reason"),
    [
        ("transpose %a, dims = [1, 0]", "its operands give tensor<3x2xf32>"),
        ("slice %a [0:2, 1:4]", "1:4 is outside a size of 3"),
        ("broadcast_in_dim %a, dims = [1, 0]", "a size of 2 does not broadcast to 3"),
        ("uniform_quantize %a", "no lowering"),
    ],
)
def test_what_cannot_be_lowered_is_named(op, reason):
    x = floats(2, 3)
    with pytest.raises(FaultError, match=f"stablehlo.{op.split()[0]} .*{reason}"):
        lowered(program(f"%r = stablehlo.{op} : TYPES", [x], [x]))
