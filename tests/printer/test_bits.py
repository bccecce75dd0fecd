"""Every bit of a constant survives, or the conversion says what it left out."""

import ml_dtypes
import numpy as np
import pytest
from xdsl.dialects.builtin import FloatAttr, f32

from support.command import anf
from support.models import EXAMPLE
from xdsl_anf.dialect import (
    ConstantOp,
    GraphOp,
    ReturnOp,
    entry_of,
    make_module,
    to_attribute,
)
from xdsl_anf.dialect.external.floats import float_from_bits
from xdsl_anf.driver import load, save

FLOATS = [np.float16, ml_dtypes.bfloat16, np.float32, np.float64]


def returning(value):
    graph = GraphOp("main")
    graph.block.add_ops([constant := ConstantOp(value), ReturnOp(constant)])
    return make_module([graph], graph)


def result_in(path):
    return entry_of(load(path)).return_op.value.owner.value


def through(value, path):
    save(returning(value), path)
    return result_in(path)


def edges(dtype):
    limits = ml_dtypes.finfo(dtype)
    extremes = [limits.max, limits.smallest_subnormal, 1 + limits.eps]
    return np.array([0.0, -0.0, np.inf, -np.inf, np.nan, -np.nan, *extremes], dtype)


def payloads(dtype):
    """A quiet and a signalling NaN, each with its lowest bit set."""
    bits = np.array([np.nan, -np.inf], dtype).view(f"u{np.dtype(dtype).itemsize}")
    return (bits | 1).view(dtype)


@pytest.mark.parametrize("format", ["mlir", "mindir", "ir"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_tensors(tmp_path, caplog, format, dtype):
    arrays = [edges(dtype), edges(dtype)[:2], np.array(-0.0, dtype)]
    if dtype in (np.float32, np.float64):
        arrays.append(
            edges(dtype)[[0, 1, 1, 0, 1, 1, 2, 5, 4, 3]].view(
                np.result_type(dtype, np.complex64)
            )
        )
    if format != "ir":
        arrays.append(payloads(dtype))
    value = to_attribute(tuple(arrays))
    assert through(value, tmp_path / f"a.{format}") == value
    assert not caplog.text


@pytest.mark.parametrize("format", ["mlir", "mindir", "ir", "dat"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_scalars(tmp_path, caplog, format, dtype):
    numbers = [*edges(dtype), *payloads(dtype)[: format in ("mlir", "mindir")]]
    value = to_attribute(tuple(numbers))
    assert all(isinstance(number, FloatAttr) for number in value)
    assert through(value, tmp_path / f"a.{format}") == value
    assert not caplog.text


@pytest.mark.parametrize("format", ["mlir", "mindir"])
def test_a_signalling_scalar(tmp_path, format):
    nan = float_from_bits(0xFF800001, f32)
    for value in (nan, to_attribute((nan,))):
        assert through(value, tmp_path / f"a.{format}") == value


def test_listed_elements_mean_what_they_do_in_mlir(tmp_path):
    save(returning(np.float32([1, 2, 3])), path := tmp_path / "a.mlir")
    path.write_text(path.read_text().replace("1.0, 2.0, 3.0", "0xFF800001, -0, - 2.5"))
    bits = result_in(path).to_numpy().view(np.uint32)
    assert bits.tolist() == [0xFF800001, 0x80000000, 0xC0200000]


@pytest.mark.parametrize(
    ("value", "format", "lost"),
    [
        ((np.float32([1, 2]), np.int8([3])), "dat", "2 tensor constants"),
        (payloads(np.float16), "ir", "2 NaN payloads"),
        (payloads(np.float64)[0], "dat", "1 NaN payload,"),
    ],
)
def test_a_dump_says_what_it_left_out(tmp_path, caplog, value, format, lost):
    save(returning(value), tmp_path / f"a.{format}")
    assert lost in caplog.text


@pytest.mark.parametrize("format", ["dat", "ir"])
def test_the_command_notes_lost_weights_once(tmp_path, format):
    dump = tmp_path / f"a.{format}"
    for options in (["-o", dump], ["-t", format]):
        result = anf("opt", EXAMPLE, *options)
        assert result.exit_code == 0
        assert result.stderr.count(f"note: the .{format} format has no room") == 1
        assert " weight" in result.stderr
    assert "no room" not in anf("opt", dump).stderr
