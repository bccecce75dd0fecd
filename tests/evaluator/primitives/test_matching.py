"""Options are decoded alike from every form, and written back in MindSpore's own."""

import numpy as np
import pytest

from support.mlir import parse, run_passes
from xdsl_anf.dialect import FaultError, PrimitiveOp, Version, to_python
from xdsl_anf.evaluator import PrimitiveError, primitive, registered, run
from xdsl_anf.evaluator.primitives.convolution import conv2d
from xdsl_anf.evaluator.primitives.creation import cast
from xdsl_anf.evaluator.primitives.encoding import encode
from xdsl_anf.evaluator.primitives.linear_algebra import batch_mat_mul, mat_mul
from xdsl_anf.evaluator.primitives.matching import array_of, decode, match
from xdsl_anf.evaluator.primitives.options import PadMode
from xdsl_anf.evaluator.primitives.reshaping import reshape, transpose
from xdsl_anf.evaluator.primitives.rule_table import RuleTable

IMAGE = np.ones((1, 1, 4, 4), np.float32)


def program(*lines):
    body = "\n".join(lines)
    return parse(f"""
anf.graph @main(%x: tensor<1x1x4x4xf32>, %w: tensor<1x1x4x4xf32>) {{
  %true = anf.constant true
  %u = anf.constant #anf.u
  {body}
  anf.return %y
}}""")


def node(*lines):
    return [op for op in program(*lines).walk() if isinstance(op, PrimitiveOp)][-1]


@pytest.mark.parametrize(
    "attributes",
    [
        'stride = (1, 1, 2, 3), pad_mode = "pad", pad = 1',
        "stride = [2, 3], pad_mode = 0, pad = (0, 0, 0, 0), pad_list = (1, 1, 1, 1)",
        'stride = (2, 3), pad_mode = "PAD", pad = (1, 1, 1, 1), note = "mine"',
    ],
)
def test_every_spelling_gives_the_same_options(attributes):
    op = node(f'%y = anf.primitive "Conv2D"(%x, %w) [{attributes}]')
    conv = match(op.result, conv2d)
    assert (conv.x, conv.weight) == tuple(op.operands)
    assert (conv.stride, conv.pad, conv.group) == ((2, 3), (1, 1, 1, 1), 1)
    assert conv.pad_mode is PadMode.PAD


@pytest.mark.parametrize(
    "call", ['"MatMul"(%x, %w, %true, %u)', '"Mm"(%x, %w) [transpose_a = 1]']
)
def test_an_option_may_be_an_operand_or_an_attribute(call):
    op = node(f"%y = anf.primitive {call}")
    assert match(op, mat_mul).options == {"transpose_a": True, "transpose_b": False}
    assert match(op, batch_mat_mul) is None


def test_typed_data_is_decoded_only_if_it_is_constant():
    computed = node('%y = anf.primitive "Reshape"(%x, %w)')
    assert match(computed, reshape).shape is computed.operands[1]
    made = node(
        "%n = anf.constant 4",
        "%s = anf.make_tuple(%n, %n)",
        '%y = anf.primitive "Reshape"(%x, %s)',
    )
    assert match(made, reshape).shape == (4, 4)
    assert match(node('%y = anf.primitive "Transpose"(%x, %w)'), transpose) is None


@pytest.mark.parametrize(
    ("attribute", "cause"),
    [("mode = 2", "mode: only 1"), ('pad_mode = "full"', "pad_mode: 'full' is none")],
)
def test_an_unsupported_value_makes_the_node_opaque(attribute, cause):
    line = f'%y = anf.primitive "Conv2D"(%x, %w) [{attribute}] : tensor<7xf32>'
    assert match(node(line), conv2d) is None
    with pytest.raises(PrimitiveError, match=cause):
        decode(node(line))
    module = run_passes(program(line), "anf-infer,canonicalize")
    assert "tensor<7xf32>" in str(module)
    with pytest.raises(FaultError, match=cause):
        run(module, [IMAGE, IMAGE])


def test_a_constant_that_is_written_has_no_array():
    constant = "%c = anf.constant #anf.tensor<2.0 : tensor<f32>>"
    read = node(constant, '%y = anf.primitive "Mul"(%c, %x)')
    assert array_of(read.operands[0]) == 2
    assert array_of(read.operands[1]) is None
    written = node(constant, '%y = anf.primitive "InplaceMul"(%c, %x)')
    assert array_of(written.operands[0]) is None


def test_options_are_operands_in_2x_and_attributes_in_1x():
    x, w = node('%y = anf.primitive "Mul"(%x, %w)').operands
    new, operands = encode(mat_mul, [x, w], {"transpose_b": True})
    assert (new.kind, dict(new.attrs)) == ("PrimFunc", {})
    assert [to_python(operand) for operand in operands[2:]] == [False, True]
    old, operands = encode(mat_mul, [x, w], {"transpose_b": True}, Version.V1)
    assert (old.get_attr("transpose_b"), operands) == (True, [x, w])
    assert to_python(encode(cast, [x, np.dtype("float32")], {}).operands[1]) == 43
    with pytest.raises(PrimitiveError, match="no further option strides"):
        encode(conv2d, [x, w], {"strides": 2})


def test_a_convolution_gets_the_attributes_that_its_operands_imply():
    operands = node('%y = anf.primitive "Mul"(%x, %w)').operands
    new, _ = encode(conv2d, operands, {"stride": 2, "pad_mode": "same"})
    assert new.get_attr("stride") == (1, 1, 2, 2)
    assert new.get_attr("kernel_size") == (4, 4)
    assert new.get_attr("pad_list") == (1, 1, 1, 1)


def test_a_users_plain_annotations_convert_nothing():
    @primitive("Echo")
    def echo(x: "Unimported", /, value: int = 2.5):  # noqa: F821
        return np.float32(value)

    with registered(echo):
        module = program('%y = anf.primitive "Echo"(%x)')
        assert run(module, [IMAGE, IMAGE]).value == 2.5


def test_a_rule_serves_every_name_of_its_primitive():
    table = RuleTable({mat_mul: "product"})
    assert table.rule_for(node('%y = anf.primitive "Mm"(%x, %w)')) == "product"
    assert table.rule_for(node('%y = anf.primitive "Mul"(%x, %w)')) is None
    with pytest.raises(ValueError, match="MatMul has a rule already"):
        table.add(mat_mul, "another")
