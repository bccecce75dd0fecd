"""TOSA as MLIR 22 writes it: `%a, %b {attributes} : (types) -> types`."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects import tosa
from xdsl.dialects.builtin import IntAttr, UnitAttr
from xdsl.dialects.utils import AbstractYieldOperation
from xdsl.ir import Attribute, Operation, ParametrizedAttribute, Region, TypeAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect
from xdsl.utils.exceptions import VerifyException

from .amending import amended
from .regions import (
    parse_assignments,
    parse_result_types,
    parse_while,
    print_assignments,
    print_result_types,
    print_while,
    terminated,
)
from .syntax import CustomOp, Properties, Word

_CONVOLUTION = "input weight bias input_zp weight_zp"

# Mnemonics, then their operands (`*` for any number) and their properties (`?` if it
# may be left out), as the specification names them.
_OPERATORS = (
    (
        "abs bitwise_not cast ceil clz cos erf exp floor identity log logical_not"
        " reciprocal rsqrt sigmoid sin tanh"
        " exp2_shape log2_ceil_shape log2_floor_shape",
        "input",
        "",
    ),
    (
        "add bitwise_and bitwise_or bitwise_xor equal greater greater_equal intdiv"
        " logical_and logical_left_shift logical_or logical_right_shift logical_xor pow"
        " sub add_shape div_ceil_shape div_floor_shape max_shape min_shape mod_shape"
        " mul_shape sub_shape",
        "input1 input2",
        "",
    ),
    ("maximum minimum", "input1 input2", "nan_mode?"),
    ("arithmetic_right_shift", "input1 input2", "round"),
    ("mul", "input1 input2 shift", ""),
    ("negate", "input input_zp output_zp", ""),
    ("select", "condition input1 input2", ""),
    ("table", "input table", ""),
    ("clamp", "input", "min_val max_val nan_mode?"),
    ("argmax reduce_max reduce_min", "input", "axis nan_mode?"),
    ("dim reduce_all reduce_any reduce_product reduce_sum reverse", "input", "axis"),
    ("matmul", "a b a_zp b_zp", ""),
    (
        "conv2d conv3d depthwise_conv2d",
        _CONVOLUTION,
        "pad stride dilation acc_type local_bound?",
    ),
    ("transpose_conv2d", _CONVOLUTION, "out_pad stride acc_type local_bound?"),
    ("avg_pool2d", "input input_zp output_zp", "kernel stride pad acc_type"),
    ("max_pool2d", "input", "kernel stride pad nan_mode?"),
    ("fft2d", "input_real input_imag", "inverse local_bound?"),
    ("rfft2d", "input_real", "local_bound?"),
    ("concat", "*inputs", "axis"),
    ("concat_shape", "*inputs", ""),
    ("pad", "input padding pad_const", ""),
    ("reshape tile", "input shape", ""),
    ("slice slice_shape", "input start size", ""),
    ("transpose", "input", "perms"),
    ("gather", "values indices", ""),
    ("scatter", "values_in indices input", ""),
    ("resize", "input scale offset border", "mode"),
    ("apply_scale", "value multiplier shift", "rounding_mode"),
    (
        "rescale",
        "input multiplier shift input_zp output_zp",
        "scale32 rounding_mode per_channel input_unsigned output_unsigned",
    ),
    ("cast_from_block_scaled", "input_data input_scale", "block_size"),
    ("cast_to_block_scaled", "input_data", "block_size"),
    ("matmul_t_block_scaled", "a_data a_scale b_data b_scale", "block_size"),
    ("const_shape", "", "values"),
)


@irdl_attr_definition
class ShapeType(ParametrizedAttribute, TypeAttribute):
    """`!tosa.shape<3>`: three sizes."""

    name = "tosa.shape"

    rank: IntAttr

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return [IntAttr(parser.parse_integer())]

    def print_parameters(self, printer: Printer) -> None:
        printer.print_string(f"<{self.rank.data}>")


@irdl_attr_definition
class ResizeModeAttr(Word):
    name = "tosa.resize_mode"


@irdl_attr_definition
class BlockSizeAttr(Word):
    name = "tosa.block_size"


def _enumerator(name: str, word: str) -> Attribute:
    match name:
        case "nan_mode":
            return tosa.NanModeAttr(tosa.NanMode(word))
        case "rounding_mode":
            return tosa.RoundingModeAttr(tosa.RoundingMode(word))
        case "mode":
            return ResizeModeAttr(word)
        case _:
            return BlockSizeAttr(word)


class _Operator(CustomOp):
    outputs = var_result_def()

    @classmethod
    def parse_attributes(cls, parser: Parser) -> Properties:
        """An enumerator is written bare: `{nan_mode = IGNORE}`."""

        def entry() -> tuple[str, Attribute]:
            name = parser.expect(
                parser.parse_optional_identifier_or_str_literal, "expected a name"
            )
            if not parser.parse_optional_punctuation("="):
                return name, UnitAttr()
            if name in ("block_size", "mode", "nan_mode", "rounding_mode") and (
                word := parser.parse_optional_identifier_or_str_literal()
            ):
                return name, _enumerator(name, word)
            return name, parser.parse_attribute()

        braces = parser.Delimiter.BRACES
        return dict(parser.parse_optional_comma_separated_list(braces, entry) or ())

    def verify_(self) -> None:
        count = 2 if self.name.endswith(("fft2d", "to_block_scaled")) else 1
        if len(self.results) != count:
            raise VerifyException(f"it has {count} results, not {len(self.results)}")


def _define(mnemonic: str, operands: str, properties: str) -> type[Operation]:
    fields: dict[str, object] = {"name": f"tosa.{mnemonic}"}
    fields["traits"] = traits_def(NoMemoryEffect())
    for name in operands.split():
        fields[name.lstrip("*")] = var_operand_def() if "*" in name else operand_def()
    for name in properties.split():
        fields[name.rstrip("?")] = opt_prop_def() if "?" in name else prop_def()
    return irdl_op_definition(type(mnemonic, (_Operator,), fields))


@irdl_op_definition
class CustomOperatorOp(CustomOp):
    name = "tosa.custom"

    inputs = var_operand_def()
    outputs = var_result_def()
    operator_name = prop_def()
    domain_name = prop_def()
    implementation_attrs = prop_def()


@irdl_op_definition
class ConstOp(IRDLOperation):
    name = "tosa.const"

    values = prop_def()
    output = result_def()
    traits = traits_def(NoMemoryEffect())


@irdl_op_definition
class YieldOp(AbstractYieldOperation[Attribute]):
    name = "tosa.yield"

    traits = traits_def(IsTerminator(), NoMemoryEffect())


@irdl_op_definition
class IfOp(IRDLOperation):
    """`%c (%a = %x) : tensor<i1> (types) -> types { ... } else { ... }`."""

    name = "tosa.cond_if"

    condition = operand_def()
    inputs = var_operand_def()
    outputs = var_result_def()
    then_graph = region_def()
    else_graph = region_def()
    traits = traits_def(RecursiveMemoryEffect())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands = [parser.parse_unresolved_operand()]
        operands += [operand for _, operand in parse_assignments(parser)]
        parser.parse_punctuation(":")
        types = [parser.parse_type()]
        types += (
            parser.parse_optional_comma_separated_list(
                parser.Delimiter.PAREN, parser.parse_type
            )
            or ()
        )
        results = parse_result_types(parser)
        regions = [terminated(parser.parse_region(), YieldOp), Region()]
        if parser.parse_optional_keyword("else"):
            regions[1] = terminated(parser.parse_region(), YieldOp)
        return cls.create(
            operands=parser.resolve_operands(operands, types, parser.pos),
            result_types=results,
            attributes=parser.parse_optional_attr_dict(),
            regions=regions,
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_operand(self.condition)
        if self.inputs:
            printer.print_string(" ")
            print_assignments(printer, self.then_graph.block.args, self.inputs)
        printer.print_string(" : ")
        printer.print_attribute(self.condition.type)
        if self.inputs:
            printer.print_string(" ")
            printer.print_function_type(self.inputs.types, self.result_types)
        else:
            print_result_types(printer, self)
        printer.print_string(" ")
        printer.print_region(self.then_graph)
        if self.else_graph.blocks:
            printer.print_string(" else ")
            printer.print_region(self.else_graph)
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class WhileOp(IRDLOperation):
    name = "tosa.while_loop"

    inputs = var_operand_def()
    outputs = var_result_def()
    cond_graph = region_def("single_block")
    body_graph = region_def("single_block")
    traits = traits_def(RecursiveMemoryEffect())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return parse_while(parser, cls)

    def print(self, printer: Printer) -> None:
        print_while(printer, self)


TOSA = amended(
    tosa.TOSA,
    [
        ConstOp,
        CustomOperatorOp,
        IfOp,
        WhileOp,
        YieldOp,
        *(
            _define(mnemonic, operands, properties)
            for mnemonics, operands, properties in _OPERATORS
            for mnemonic in mnemonics.split()
        ),
    ],
    [BlockSizeAttr, ResizeModeAttr, ShapeType],
)
