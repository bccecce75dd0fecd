"""The ops whose body says what they compute: `generic`, `map` and `reduce`."""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import (
    I64,
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    IndexType,
    IntegerAttr,
    StringAttr,
    i64,
)
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.attrs import IteratorType, IteratorTypeAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    prop_def,
    region_def,
    result_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa
from xdsl.utils.type import get_element_type_or_self

from ..regions import parse_group, parse_result_types, print_group, print_result_types
from ..syntax import (
    Clauses,
    numbers,
    parse_clauses,
    parse_located_argument,
    print_body,
    print_clauses,
    take_properties,
)
from .named import tensor_types


class GenericOp(linalg.GenericOp):
    """xDSL's, with any number of results."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, traits = parser.pos, parser.parse_attribute()
        if not isinstance(traits, DictionaryAttr):
            parser.raise_error("expected indexing_maps and iterator_types", start)
        attributes = dict(traits.data)
        if isa(words := attributes.get("iterator_types"), ArrayAttr[StringAttr]):
            kinds = (IteratorTypeAttr(IteratorType(word.data)) for word in words)
            attributes["iterator_types"] = ArrayAttr(kinds)
        operands = [parse_group(parser, "ins"), parse_group(parser, "outs")]
        if parser.parse_optional_keyword("attrs"):
            parser.parse_punctuation("=")
            attributes |= parser.parse_optional_attr_dict()
        return cls.build(
            operands=operands,
            regions=[parser.parse_region()],
            result_types=[parse_result_types(parser)],
            properties=take_properties(cls, attributes),
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        traits = dict(self.properties)
        del traits["operandSegmentSizes"]
        words = (StringAttr(str(kind.data)) for kind in self.iterator_types)
        traits["iterator_types"] = ArrayAttr(words)
        printer.print_op_attributes(traits)
        print_group(printer, "ins", self.inputs)
        print_group(printer, "outs", self.outputs)
        if self.attributes:
            printer.print_string(" attrs =")
            printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        printer.print_region(self.body)
        print_result_types(printer, self)


class _PayloadOp(IRDLOperation):
    """Its body is written `(%a: f32, %b: f32) { ... }`, or as `{ arith.addf }`."""

    CLAUSES: ClassVar[Clauses] = {}

    values = var_operand_def()
    """The inputs, then the outputs."""
    res = var_result_def()
    body = region_def("single_block")

    def count_inputs(self) -> int:
        raise NotImplementedError

    @staticmethod
    def payload_operands(arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
        """What the one op of a short body takes."""
        raise NotImplementedError

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        payload = None
        if parser.parse_optional_punctuation("{"):
            kind = parser.ctx.get_op(parser.parse_identifier())
            payload = kind, parser.parse_optional_attr_dict()
            parser.parse_punctuation("}")
        inputs, outputs = parse_group(parser, "ins"), parse_group(parser, "outs")
        properties = parse_clauses(parser, cls.CLAUSES)
        attributes = parser.parse_optional_attr_dict()
        if payload is None:
            arguments = parser.parse_comma_separated_list(
                parser.Delimiter.PAREN, lambda: parse_located_argument(parser)
            )
            body = parser.parse_region(arguments)
        else:
            body = cls._short_body(*payload, [*inputs, *outputs])
        return cls.create(
            operands=[*inputs, *outputs],
            result_types=tensor_types(outputs),
            properties=properties,
            attributes=attributes,
            regions=[body],
        )

    @classmethod
    def _short_body(
        cls,
        kind: type[Operation],
        attributes: dict[str, Attribute],
        operands: Sequence[SSAValue],
    ) -> Region:
        block = Block(arg_types=[get_element_type_or_self(v.type) for v in operands])
        payload = kind.create(
            operands=cls.payload_operands(block.args),
            result_types=[block.args[-1].type],
            properties=take_properties(kind, attributes),
            attributes=attributes,
        )
        block.add_ops([payload, linalg.YieldOp(*payload.results)])
        return Region(block)

    def print(self, printer: Printer) -> None:
        count = self.count_inputs()
        print_group(printer, "ins", self.values[:count])
        print_group(printer, "outs", self.values[count:])
        print_clauses(printer, self.CLAUSES, dict(self.properties), " ")
        printer.print_op_attributes(self.attributes)
        with printer.delimited(" (", ") "):
            printer.print_list(self.body.block.args, printer.print_block_argument)
        print_body(printer, self.body)

    def verify_(self) -> None:
        if not self.values:
            raise VerifyException("it has no output")


@irdl_op_definition
class MapOp(_PayloadOp):
    name = "linalg.map"

    def count_inputs(self) -> int:
        return len(self.values) - 1

    @staticmethod
    def payload_operands(arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
        return arguments[:-1]


@irdl_op_definition
class ReduceOp(_PayloadOp):
    name = "linalg.reduce"

    CLAUSES: ClassVar[Clauses] = {"dimensions": numbers("dimensions")}

    dimensions = prop_def(DenseArrayBase.constr(i64))

    def count_inputs(self) -> int:
        return len(self.values) // 2

    @staticmethod
    def payload_operands(arguments: Sequence[SSAValue]) -> Sequence[SSAValue]:
        return [arguments[-1], *arguments[:-1]]


@irdl_op_definition
class IndexOp(IRDLOperation):
    """xDSL's may stand only in a `generic`, and not inside an `scf.if` there."""

    name = "linalg.index"

    dim = prop_def(IntegerAttr[I64])
    result = result_def(IndexType)

    assembly_format = "$dim attr-dict `:` type($result)"


OPS: list[type[Operation]] = [GenericOp, IndexOp, MapOp, ReduceOp]
