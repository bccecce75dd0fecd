"""The named ops, which all read `{attributes} ins(...) outs(...) -> types`."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    I64,
    AffineMapAttr,
    ArrayAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    IntegerAttr,
    TensorType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    opt_region_def,
    prop_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.hints import isa

from ..regions import parse_group, parse_result_types, print_group, print_result_types
from ..syntax import (
    Clauses,
    Word,
    family,
    numbers,
    parse_clauses,
    print_clauses,
    take_properties,
)

ELEMENTWISE = (
    "abs add ceil copy div div_unsigned erf exp fill floor log max min mul negf powf"
    " reciprocal round rsqrt select sqrt square sub tanh"
)
CONTRACTIONS = (
    "batch_matmul batch_matvec batch_mmt4d batch_reduce_matmul batch_vecmat contract"
    " dot matmul matvec mmt4d quantized_batch_matmul quantized_matmul vecmat"
    # Before MLIR 22 gave `matmul` indexing maps:
    " batch_matmul_transpose_a batch_matmul_transpose_b matmul_transpose_a"
    " matmul_transpose_b"
)
CONVOLUTIONS = (
    "conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw"
    " conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q"
    " conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q"
    " conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw"
    " conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q depthwise_conv_1d_ncw_cw"
    " depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw"
    " depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q"
    " depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q"
    " depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc"
    " depthwise_conv_3d_ndhwc_dhwcm"
)
POOLINGS = (
    "pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum"
    " pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max"
    " pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned"
    " pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min"
    " pooling_nwc_min_unsigned pooling_nwc_sum"
)


@irdl_attr_definition
class TypeFnAttr(Word):
    """`cast_signed` or `cast_unsigned`: how inputs become the output's type."""

    name = "linalg.type_fn"


@irdl_attr_definition
class ElementwiseKindAttr(Word):
    name = "linalg.elementwise_kind"


_LEADING = ("kind", "indexing_maps")
"""These are written `name = attribute`, before the other attributes."""


class NamedOp(IRDLOperation):
    inputs = var_operand_def()
    outputs = var_operand_def()
    res = var_result_def()
    body = opt_region_def()
    """Only generic syntax has it."""

    kind = opt_prop_def(ElementwiseKindAttr)
    indexing_maps = opt_prop_def(ArrayAttr[AffineMapAttr])
    cast = opt_prop_def(TypeFnAttr)
    strides = opt_prop_def(DenseIntElementsAttr)
    dilations = opt_prop_def(DenseIntElementsAttr)

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        attributes: dict[str, Attribute] = {}
        while name := parser.parse_optional_keyword_in(_LEADING):
            parser.parse_punctuation("=")
            attributes[name] = parser.parse_attribute()
        attributes |= parser.parse_optional_attr_dict()
        operands = [parse_group(parser, "ins"), parse_group(parser, "outs")]
        attributes |= parser.parse_optional_attr_dict()
        return cls.build(
            operands=operands,
            result_types=[parse_result_types(parser)],
            properties=take_properties(cls, attributes),
            attributes=attributes,
            regions=[None],
        )

    def print(self, printer: Printer) -> None:
        left = self.properties | self.attributes
        del left["operandSegmentSizes"]
        for name in _LEADING:
            if name in left:
                printer.print_string(f" {name} = ")
                printer.print_attribute(left.pop(name))
        printer.print_op_attributes(left)
        print_group(printer, "ins", self.inputs)
        print_group(printer, "outs", self.outputs)
        print_result_types(printer, self)


def tensor_types(outputs: Sequence[SSAValue]) -> list[Attribute]:
    """The results of an op that does not write them: an output buffer has none."""
    return [output.type for output in outputs if isa(output.type, TensorType)]


class _MovementOp(IRDLOperation):
    """`ins(...) outs(...) permutation = [1, 0]`."""

    CLAUSES: ClassVar[Clauses] = {}

    input = operand_def()
    init = operand_def()
    res = var_result_def()
    body = opt_region_def()

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        inputs, outputs = parse_group(parser, "ins"), parse_group(parser, "outs")
        return cls.create(
            operands=[*inputs, *outputs],
            result_types=tensor_types(outputs),
            properties=parse_clauses(parser, cls.CLAUSES),
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        print_group(printer, "ins", [self.input])
        print_group(printer, "outs", [self.init])
        print_clauses(printer, self.CLAUSES, dict(self.properties), " ")
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class TransposeOp(_MovementOp):
    name = "linalg.transpose"

    CLAUSES: ClassVar[Clauses] = {"permutation": numbers("permutation")}

    permutation = prop_def(DenseArrayBase.constr(i64))


@irdl_op_definition
class BroadcastOp(_MovementOp):
    name = "linalg.broadcast"

    CLAUSES: ClassVar[Clauses] = {"dimensions": numbers("dimensions")}

    dimensions = prop_def(DenseArrayBase.constr(i64))


@irdl_op_definition
class SoftmaxOp(IRDLOperation):
    name = "linalg.softmax"

    input = operand_def()
    output = operand_def()
    dimension = prop_def(IntegerAttr[I64])
    res = var_result_def()

    assembly_format = (
        "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)`"
        " `outs` `(` $output `:` type($output) `)` (`->` type($res)^)?"
    )


OPS: list[type[Operation]] = [
    BroadcastOp,
    SoftmaxOp,
    TransposeOp,
    *family(
        NamedOp,
        "linalg",
        f"{ELEMENTWISE} {CONTRACTIONS} {CONVOLUTIONS} {POOLINGS}",
    ),
    *family(NamedOp, "linalg", "elementwise fill_rng_2d"),
]
