"""torch-mlir's own ops against NumPy."""

import numpy as np
import pytest

from support.lowering import outputs_of
from support.tensor_ops import check, either_way, numbers


def body(operation, arguments="%a: f32, %b: f32", type="f32"):
    return (
        f"{{ ^bb0({arguments}): %y = {operation} : f32 tm_tensor.yield %y : {type} }}"
    )


@either_way
@pytest.mark.parametrize("inclusive", [True, False])
@pytest.mark.parametrize(
    ("name", "ufunc"), [("addf", np.add), ("mulf", np.multiply), ("subf", np.subtract)]
)
def test_scan(name, ufunc, inclusive, unknown):
    x, start = numbers(2, 4), numbers(2)
    terms = x if inclusive else np.concatenate([start[:, None], x[:, :-1]], 1)
    flag = str(inclusive).lower()
    text = f"""%r, %last = tm_tensor.scan dimension(1) inclusive({flag})
      ins(%x : $x) outs(%x, %s : $x, $s) {body(f"arith.{name} %a, %b")} -> $x, $s"""
    used = check(text, ufunc.accumulate(terms, 1), unknown, x=x, s=start)
    assert ("TensorScatterUpdate" in used) == (name == "subf")


@either_way
@pytest.mark.parametrize(
    ("operation", "combine"),
    [
        ("arith.addf %b, %a", lambda new, old: old + new),
        ("arith.maximumf %a, %b", np.maximum),
        ("arith.addf %b, %one", lambda new, old: old + 1),
        ("arith.subf %a, %b", lambda new, old: new - old),
    ],
)
def test_scatter_of_overlapping_slices(operation, combine, unknown):
    x, updates = numbers(3, 5), numbers(4, 1, 2)
    indices = np.array([[1, 0], [2, 0], [1, 2], [1, 0]], np.int32)
    expected = x.copy()
    for (column, row), [update] in zip(indices, updates, strict=True):
        place = np.s_[row, column : column + 2]
        expected[place] = combine(update, expected[place])
    text = f"""%one = arith.constant 1.0 : f32
      %r = tm_tensor.scatter {{dimension_map = array<i64: 1, 0>}} unique_indices(false)
      ins(%u, %i : $u, $i) outs(%x : $x) {body(operation)} -> $x"""
    check(text, expected, unknown, x=x, u=updates, i=indices)


@pytest.mark.parametrize(
    ("comparison", "key"),
    [
        ("ole, %a, %b", lambda x, y: x),
        ("oge, %a, %b", lambda x, y: -x),
        ("olt, %c, %d", lambda x, y: y),
    ],
)
def test_sort_is_stable(comparison, key):
    x, y = numbers(2, 11) // 4, numbers(11, 2).T
    order = body(f"arith.cmpf {comparison}", "%a: f32, %b: f32, %c: f32, %d: f32", "i1")
    text = (
        f"%k, %r = tm_tensor.sort dimension(1) outs(%x, %v : $x, $v) {order} -> $x, $v"
    )
    places = np.argsort(key(x, y), 1, "stable")
    check(text, np.take_along_axis(y, places, 1), x=x, v=y)


def test_top_k():
    x = numbers(3, 6)
    text = f"""%worst = arith.constant dense<0xFF800000> : tensor<3x2xf32>
      %places = tensor.empty() : $r
      %v, %r = tm_tensor.topk dimension(1) ins(%x : $x)
        outs(%worst, %places : tensor<3x2xf32>, $r)
        {body("arith.cmpf ogt, %a, %b", type="i1")} -> tensor<3x2xf32>, $r"""
    check(text, np.argsort(-x, 1, "stable")[:, :2].astype(np.int32), x=x)


def test_attention_with_a_row_masked_out():
    q, k, v = numbers(1, 2, 4) / 8, numbers(1, 3, 4) / 8, numbers(1, 3, 2)
    mask = np.array([[[True, False, True], [False] * 3]])
    text = """func.func @main(%q: tensor<1x2x4xf32>, %k: tensor<1x3x4xf32>,
        %v: tensor<1x3x2xf32>, %m: tensor<1x2x3xi1>) -> tensor<1x2x2xf32> {
      %o = tensor.empty() : tensor<1x2x2xf32>
      %r = tm_tensor.attention ins(%q, %k, %v, %m : tensor<1x2x4xf32>,
          tensor<1x3x4xf32>, tensor<1x3x2xf32>, tensor<1x2x3xi1>)
        outs(%o : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
      return %r : tensor<1x2x2xf32>
    }"""
    weights = np.exp(q[0, 0] @ k[0].T / 2) * mask[0, 0]
    expected = [[weights @ v[0] / weights.sum(), [0, 0]]]
    np.testing.assert_allclose(outputs_of(text, q, k, v, mask)[0], expected, 1e-5)
