"""`tensor`, named `linalg` and `tosa` ops against NumPy."""

from itertools import product

import numpy as np
import pytest

from support.lowering import outputs_of
from support.tensor_ops import check, either_way, numbers, type_of
from xdsl_anf.dialect import FaultError


@either_way
def test_slices_with_run_time_strides(unknown):
    x, part = numbers(5, 7), numbers(2, 3)
    sizes = "[%a, %b]" if unknown else "[2, 3]"
    given = {"unknown": unknown, "x": x, "a": 2, "b": 3, "s": -2}
    where = f"[%a, 6] {sizes} [%a, %s]"
    check(f"%r = tensor.extract_slice %x{where} : $x to $r", x[2::2, 6:1:-2], **given)
    expected = x.copy()
    expected[2::2, 6:1:-2] = part
    check(
        f"%r = tensor.insert_slice %p into %x{where} : $p into $x",
        expected,
        p=part,
        **given,
    )


def test_reshapes_with_several_unknown_sizes():
    x = numbers(2, 3, 4)
    body = """
      %c = tensor.collapse_shape %x [[0], [1, 2]] : $x into tensor<?x?xf32>
      %r = tensor.expand_shape %c [[0], [1, 2]] output_shape [%a, %b, %d]
        : tensor<?x?xf32> into $r"""
    check(body, x.reshape(2, 6, 2), True, x=x, a=2, b=6, d=2)
    body = """
      %n = tensor.dim %x, %a : $x
      %s = tensor.from_elements %n, %b, %a : tensor<3xindex>
      %r = tensor.reshape %x(%s) : ($x, tensor<3xindex>) -> $r"""
    check(body, x.reshape(4, 3, 2), True, x=x, a=2, b=3)


def test_casts_through_an_unknown_rank():
    body = """
      %u = tensor.cast %x : $x to tensor<*xf32>
      %r = func.call @ranked(%u) : (tensor<*xf32>) -> $r
      return %r : $r
    }
    func.func private @ranked(%u: tensor<*xf32>) -> $r {
      %r = tensor.cast %u : tensor<*xf32> to $r"""
    check(body, numbers(2, 3), True, x=numbers(2, 3))


@either_way
def test_padding(unknown):
    x = numbers(2, 3, dtype=np.int64)
    pad = """%r = tensor.pad %x low[{}, 0] high[0, 2] {{ ^bb0(%i: index, %j: index):
      %d = arith.subi {} : index
      %v = arith.index_cast %d : index to i64
      tensor.yield %v : i64
    }} : $x to $r"""
    low = "%a" if unknown else 1
    check(
        pad.format(low, "%a, %b"),
        np.pad(x, ((1, 0), (0, 2)), constant_values=-4),
        unknown,
        x=x,
        a=1,
        b=5,
    )
    expected = np.subtract.outer(range(3), range(5))
    expected[1:, :3] = x
    check(pad.format(low, "%i, %j"), expected, unknown, x=x, a=1)


@either_way
def test_named_elementwise_ops(unknown):
    x, y = numbers(2, 3) ** 2, numbers(3, 2).T
    body = """
      %s = linalg.sqrt ins(%x : $x) outs(%x : $x) -> $x
      %m = linalg.min ins(%s, %y : $x, $x) outs(%x : $x) -> $x
      %two = arith.constant 2 : i8
      %f = linalg.fill ins(%two : i8) outs(%x : $x) -> $x
      %p = linalg.mul ins(%m, %f : $x, $x) outs(%x : $x) -> $x
      %r = linalg.copy ins(%p : $x) outs(%o : $r) -> $r"""
    expected = (np.minimum(np.sqrt(x), y) * 2).astype(np.int32)
    check(body, expected, unknown, x=x, y=y, o=expected * 0)


@either_way
def test_quantized_matmul(unknown):
    x, y = numbers(2, 3, dtype=np.int8) * 14, numbers(3, 4, dtype=np.int8) * 14
    init = numbers(2, 4, dtype=np.int32)
    body = """
      %a = arith.constant -100 : i32
      %b = arith.constant 7 : i32
      %r = linalg.quantized_matmul ins(%x, %y, %a, %b : $x, $y, i32, i32)
        outs(%o : $o) -> $r"""
    expected = init + (x.astype(np.int32) + 100) @ (y.astype(np.int32) - 7)
    check(body, expected, unknown, x=x, y=y, o=init)


def windows(x, sizes, strides, dilations=(1, 1)):
    """Of the last two axes. Each window's own axes come last."""
    spans = [(size - 1) * gap + 1 for size, gap in zip(sizes, dilations, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(x, spans, (-2, -1))
    return view[..., :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]


STEPS = """{strides = dense<[2, 1]> : vector<2xi64>,
  dilations = dense<[1, GAP]> : vector<2xi64>}"""


@pytest.mark.parametrize(
    "name",
    [
        "nchw_fchw",
        "nhwc_hwcf",
        "nhwc_fhwc",
        "ngchw_gfchw",
        "ngchw_fgchw",
        "nhwgc_gfhwc",
    ],
)
def test_convolution(name):
    image, kernel = name.split("_")
    for dtype, unknown in ((np.float32, False), (np.int32, False), (np.float32, True)):
        groups = 2 if "g" in name else 1
        x = numbers(2, groups, 3, 6, 5, dtype=dtype)
        w = numbers(groups, 4, 3, 3, 2, dtype=dtype)
        y = np.einsum("ngchwij,gfcij->ngfhw", windows(x, (3, 2), (2, 1), (1, 2)), w)
        x, y = (np.einsum(f"ngchw->{image}", a) for a in (x, y))
        body = f"""%r = linalg.conv_2d_{name} {STEPS.replace("GAP", "2")}
          ins(%x, %w : $x, $w) outs(%o : $o) -> $r"""
        w = np.einsum(f"gfchw->{kernel}", w)
        used = check(body, y + 1, unknown, x=x, w=w, o=np.ones_like(y))
        assert ("Conv2D" in used) == (dtype == np.float32 and not unknown)


@pytest.mark.parametrize(
    ("dtype", "gap"), list(product((np.float32, np.int32), (1, 2)))
)
@either_way
def test_max_pooling(dtype, gap, unknown):
    x = numbers(1, 2, 6, 5, dtype=dtype)
    y = windows(x, (3, 2), (2, 1), (1, gap)).max((-2, -1))
    body = f"""%r = linalg.pooling_nchw_max {STEPS.replace("GAP", str(gap))}
      ins(%x, %k : $x, $k) outs(%o : $o) -> $r"""
    kernel = np.full((3, 2), 99, dtype)
    check(body, np.maximum(y, 7), unknown, x=x, k=kernel, o=np.full_like(y, 7))


POOL = (
    "kernel = array<i64: 3, 2>, stride = array<i64: 2, 1>, pad = array<i64: 1, 0, 0, 1>"
)


def tosa_windows(x):
    """The windows of `POOL`, with NaN for padding."""
    padding = ((0, 0), (0, 0), (1, 0), (0, 1))
    x = np.pad(x.transpose(0, 3, 1, 2).astype(float), padding, constant_values=np.nan)
    return windows(x, (3, 2), (2, 1)).transpose(0, 2, 3, 1, 4, 5)


@either_way
def test_tosa_pooling_does_not_count_padding(unknown):
    x = numbers(1, 6, 4, 2) - 9
    expected = np.nanmax(tosa_windows(x), (-2, -1)).astype(np.float32)
    check(f"%r = tosa.max_pool2d %x {{{POOL}}} : ($x) -> $r", expected, unknown, x=x)
    average = f"""%r = tosa.avg_pool2d %x, %z, %y {{{POOL}, acc_type = ACC}}
      : ($x, $z, $y) -> $r"""
    mean, zero = np.nanmean(tosa_windows(x), (-2, -1)), np.zeros(1, np.float32)
    check(
        average.replace("ACC", "f32"),
        mean.astype(np.float32),
        unknown,
        x=x,
        z=zero,
        y=zero,
    )
    away = np.sign(mean + 5) * np.floor(abs(mean + 5) + 0.5)
    points = {"z": np.array([-5], np.int8), "y": np.array([-120], np.int8)}
    expected = np.maximum(away - 120, -128).astype(np.int8)
    check(
        average.replace("ACC", "i32"), expected, unknown, x=x.astype(np.int8), **points
    )


def test_tosa_can_ignore_nan():
    x = np.array([[np.nan, -np.inf], [np.nan, np.nan], [3, np.nan]], np.float32)
    mode = "nan_mode = #tosa.nan_mode<IGNORE>"
    for op, reference in (("max", np.fmax), ("min", np.fmin)):
        body = f'%r = "tosa.reduce_{op}"(%x) <{{axis = 1 : i32, {mode}}}> : ($x) -> $r'
        check(body, reference.reduce(x, 1, keepdims=True), x=x)
    bounds = "min_val = -1.0 : f32, max_val = 2.0 : f32"
    check(f"%r = tosa.clamp %x {{{bounds}}} : ($x) -> $r", np.clip(x, -1, 2), x=x)
    body = f'%r = "tosa.clamp"(%x) <{{{bounds}, {mode}}}> : ($x) -> $r'
    check(body, np.fmin(np.fmax(x, -1), 2), x=x)


def test_tosa_fixed_point():
    x = np.array([[2**31 - 1, -3], [5, -(2**31)]], np.int32)
    rows = x.tolist()
    expected = np.array(
        [[(n * n + 2**32) >> 33 for n in row] for row in rows], np.int32
    )
    shift = np.array([33], np.int8)
    check("%r = tosa.mul %x, %x, %s : ($x, $x, $s) -> $r", expected, x=x, s=shift)

    x = np.array([[5, 3], [-5, -3], [1000, 2], [-1000, -2]], np.int32)
    given = {
        "x": x,
        "m": np.array([2**30, 2**30 - 1], np.int32),
        "s": np.array([32, 31], np.int8),
        "z": np.array([0], np.int32),
        "y": np.array([1], np.int8),
    }
    body = """%r = tosa.rescale %x, %m, %s, %z, %y {rounding_mode = MODE,
      scale32 = true, per_channel = true, input_unsigned = false,
      output_unsigned = false} : ($x, $m, $s, $z, $y) -> $r"""
    # The first column is x / 4: 1.25 rounds to 1, but through 2.5 and 3 to 2.
    single = np.array([[2, 2], [0, 0], [127, 2], [-128, 0]], np.int8)
    check(body.replace("MODE", "SINGLE_ROUND"), single, **given)
    single[0, 0] = 3
    check(body.replace("MODE", "DOUBLE_ROUND"), single, **given)


def test_tosa_matmul_with_zero_points():
    x, y = numbers(1, 2, 3, dtype=np.int32), numbers(1, 3, 1, dtype=np.int32)
    z, expected = np.array([-100], np.int32), (x + 100) @ (y + 100)
    check(
        "%r = tosa.matmul %x, %y, %z, %z : ($x, $y, $z, $z) -> $r",
        expected,
        x=x,
        y=y,
        z=z,
    )


def test_parallel_loops_reduce():
    body = """
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %init = arith.constant 100 : i32
      %sum = "scf.parallel"(%zero, %one, %a, %b, %one, %a, %init)
          <{operandSegmentSizes = array<i32: 2, 2, 2, 1>}> ({
      ^bb0(%i: index, %j: index):
        %e = tensor.extract %x[%i, %j] : $x
        "scf.reduce"(%e) ({ ^bb0(%p: i32, %q: i32):
          %s = arith.addi %p, %q : i32
          "scf.reduce.return"(%s) : (i32) -> ()
        }) : (i32) -> ()
      }) : (index, index, index, index, index, index, i32) -> i32
      %r = tensor.from_elements %sum : $r"""
    x = numbers(2, 5, dtype=np.int32)
    check(body, np.array(100 + x[:, 1::2].sum(), np.int32), x=x, a=2, b=5)


@either_way
def test_gather_and_scatter_of_slices(unknown):
    x, at = numbers(3, 4, 2), np.array([[2, 1], [0, 0]], np.int32)
    text = "%r = tensor.gather %x[%i] gather_dims([0, 2]) : ($x, $i) -> $r"
    check(text, x[at[:, 0], :, at[:, 1]], unknown, x=x, i=at)
    part, expected = numbers(2, 4), x.copy()
    expected[at[:, 0], :, at[:, 1]] = part
    text = """%r = tensor.scatter %p into %x[%i] scatter_dims([0, 2]) unique
      : ($p, $x, $i) -> $r"""
    check(text, expected, unknown, x=x, i=at, p=part)


def test_generate_with_an_affine_map():
    text = """%r = tensor.generate %n {
    ^bb0(%i: index):
      %j = affine.apply affine_map<(i)[n] -> ((i - n) mod 3 + i ceildiv 2)>(%i)[%n]
      %k = arith.index_cast %j : index to i64
      tensor.yield %k : i64
    } : $r"""
    i = np.arange(5)
    check(text, (i - 5) % 3 + -(-i // 2), True, n=5)


def test_forall_writes_its_slices():
    x = numbers(4, 3)
    text = """%r = scf.forall (%i) = (0) to (4) step (2) shared_outs(%o = %x) -> $r {
      %rows = tensor.extract_slice %x[%i, 0] [1, 3] [1, 1] : $x to tensor<3xf32>
      %negated = arith.negf %rows : tensor<3xf32>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %negated into %o[%i, 0] [1, 3] [1, 1]
          : tensor<3xf32> into $r
      }
    }"""
    check(text, x * np.float32([[-1], [1], [-1], [1]]), x=x)


def test_shapes_computed_at_run_time():
    x = numbers(3, 4)
    text = """%rows = tosa.dim %x {axis = 0 : i32} : ($x) -> !tosa.shape<1>
      %two = tosa.const_shape {values = dense<2> : tensor<1xindex>}
        : () -> !tosa.shape<1>
      %bits = tosa.log2_ceil_shape %rows : (!tosa.shape<1>) -> !tosa.shape<1>
      %half = tosa.div_ceil_shape %rows, %two
        : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
      %counts = tosa.concat_shape %bits, %half
        : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
      %r = tosa.tile %x, %counts : ($x, !tosa.shape<2>) -> $r"""
    check(text, np.tile(x, (2, 2)), True, x=x)


@pytest.mark.parametrize(
    ("operation", "function"),
    [
        ("math.isnan %x : $x", np.isnan),
        ("math.isinf %x : $x", np.isinf),
        ("math.isnormal %x : $x", lambda x: np.isfinite(x) & (abs(x) > 1e-38)),
        ("math.clampf %x to [%low, %high] : $x", lambda x: x.clip(-2, 3)),
        ("arith.remf %x, %low : $x", lambda x: np.fmod(x, np.float32(-2))),
        ("arith.cmpf ult, %x, %low : $x", lambda x: ~(x >= -2)),
    ],
)
def test_floats_of_every_class(operation, function):
    x = np.float32([np.nan, -np.inf, -5.5, 1e-40, 0, 7])
    with np.errstate(invalid="ignore"):
        expected = function(x)
    low, high = np.full_like(x, -2), np.full_like(x, 3)
    check(f"%r = {operation}", expected, x=x, low=low, high=high)


def test_fourier_transforms():
    x, y = numbers(1, 2, 4), numbers(4, 2, 1).T
    text = """func.func @main(%x: $x, %y: $x) -> ($x, $x, $x, $x, $h, $h) {
      %a:2 = tosa.fft2d %x, %y {inverse = false} : ($x, $x) -> ($x, $x)
      %b:2 = tosa.fft2d %x, %y {inverse = true} : ($x, $x) -> ($x, $x)
      %c:2 = tosa.rfft2d %x : ($x) -> ($h, $h)
      return %a#0, %a#1, %b#0, %b#1, %c#0, %c#1 : $x, $x, $x, $x, $h, $h
    }""".replace("$x", type_of(x)).replace("$h", "tensor<1x2x3xf32>")
    z = x + 1j * y
    spectra = np.fft.fft2(z), np.fft.ifft2(z, norm="forward"), np.fft.rfft2(x)
    expected = [part for spectrum in spectra for part in (spectrum.real, spectrum.imag)]
    for actual, part in zip(outputs_of(text, x, y), expected, strict=True):
        np.testing.assert_allclose(actual, part, atol=1e-4)


def test_a_result_type_that_the_operands_do_not_give():
    with pytest.raises(FaultError, match="give tensor<2x3xf32>, not tensor<3x2xf32>"):
        check("%r = tosa.exp %x : ($x) -> $r", numbers(3, 2), x=numbers(2, 3))
