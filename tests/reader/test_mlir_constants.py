"""Every bit of a constant in MLIR text is read, lowered and printed."""

import numpy as np
import pytest

from support.lowering import constant, lowered, outputs_of
from support.mlir import context, parse
from support.mlir_opt import mlir_opt, needs_mlir_opt
from xdsl_anf.dialect import FaultError
from xdsl_anf.driver.files import to_text
from xdsl_anf.evaluator import run
from xdsl_anf.reader.mlir import read_mlir
from xdsl_anf.transforms.lowering import convert_to_anf

MASK = np.arange(120) % 3 == 0
PACKED = np.packbits(MASK, bitorder="little").tobytes().hex()

# The literal, its type, and the bits of its elements.
CONSTANTS = [
    ("dense<0xFF800000>", "tensor<2xf32>", [0xFF800000] * 2),
    ("dense<0x4E6E6B28>", "tensor<f32>", [0x4E6E6B28]),
    ("dense<[0x7F800001, 1.5]>", "tensor<2xf32>", [0x7F800001, 0x3FC00000]),
    ("dense<[0.0, -0.0]>", "tensor<2xf32>", [0, 0x80000000]),
    (
        "dense<[[0.1], // tenth\n [1.0e39]]>",
        "tensor<2x1xf32>",
        [0x3DCCCCCD, 0x7F800000],
    ),
    ("dense<4286578688.0>", "tensor<f32>", [0x4F7F8000]),
    ("dense<[0xFC00, 0x7D01]>", "tensor<2xf16>", [0xFC00, 0x7D01]),
    ("dense<0xFF80>", "tensor<bf16>", [0xFF80]),
    ("dense<0x7FF0000000000001>", "tensor<f64>", [0x7FF0000000000001]),
    ("dense<[0x10, 255, -2]>", "tensor<3xi8>", [16, 255, 254]),
    ('dense<"0x05">', "tensor<4xi1>", [1, 0, 1, 0]),
    ('dense<"0xFF">', "tensor<20xi1>", [1] * 20),
    (f'dense<"0x{PACKED}">', "tensor<120xi1>", MASK.tolist()),
    ("dense<(0xFF800000, -0.0)>", "tensor<complex<f32>>", [0x80000000FF800000]),
    ("dense<>", "tensor<0x2xf32>", []),
    ("0x7F800001", "f32", [0x7F800001]),
    ("0xFD01", "f16", [0xFD01]),
    ("0x7F81", "bf16", [0x7F81]),
    ("-0.0", "f64", [1 << 63]),
]
over_constants = pytest.mark.parametrize(
    ("literal", "type", "bits"), CONSTANTS, ids=lambda value: str(value)[:20]
)


def bits_of(outputs):
    [array] = outputs
    return np.ravel(array).view(f"u{array.itemsize}").tolist()


def reprinted(text):
    return to_text(read_mlir(context(), text), "mlir")


@over_constants
def test_bits_survive_printing_and_lowering(literal, type, bits):
    text = constant(literal, type)
    for form in (text, reprinted(text), to_text(lowered(text), "mlir")):
        assert bits_of(outputs_of(form)) == bits


@pytest.mark.parametrize(
    ("literal", "type"),
    [
        ("0xFF800000", "f32"),
        ("0x4E6E6B28", "f32"),
        ("0xFF80", "bf16"),
        ("0x3C00", "f16"),
        ("0x3FF0000000000000", "f64"),
        ("(0x3F800000, 0x0)", "complex<f32>"),
        ('"0x05"', "i1"),
        ('"0x01"', "i1"),
    ],
)
def test_what_xdsl_alone_misread_is_not_lowered(literal, type):
    with pytest.raises(FaultError, match="use `anf opt`"):
        convert_to_anf(parse(constant(f"dense<{literal}>", f"tensor<8x{type}>")))


def test_xdsl_alone_reads_an_infinity_that_we_print():
    module = parse(reprinted(constant("dense<0xFF800000>", "tensor<2xf32>")))
    convert_to_anf(module)
    assert bits_of(run(module, []).outputs) == [0xFF800000] * 2


@needs_mlir_opt
def test_mlir_reads_the_same_from_what_we_print():
    text = "\n".join(
        constant(literal, type).replace("@main", f"@f{index}")
        for index, (literal, type, _) in enumerate(CONSTANTS)
    )
    assert mlir_opt(reprinted(text)) == mlir_opt(text)


def test_resources_survive_printing():
    text = constant('dense_resource<"a b">', "tensor<1xf32>")
    text += '{-# dialect_resources: { builtin: { "a b": "0x0400000000000040" } } #-}'
    assert outputs_of(reprinted(reprinted(text))) == [2]
