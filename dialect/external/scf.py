"""`scf` in MLIR 22's custom syntax. Most ops are xDSL's, parsed or printed anew."""

from collections.abc import Sequence
from typing import Self, TypeAlias

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    IndexType,
    UnitAttr,
    i1,
    i64,
)
from xdsl.dialects.utils import (
    parse_dynamic_index_list_without_types,
    print_dynamic_index_list,
)
from xdsl.ir import Block, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, NoTerminator

from .amending import amended
from .regions import (
    parse_assignments,
    parse_result_types,
    parse_while,
    print_assignments,
    print_result_types,
    print_while,
    resolve_assignments,
    terminated,
)
from .syntax import integer_list, integers, print_body

_INDEX = IndexType()
_PAREN = Parser.Delimiter.PAREN


class IfOp(scf.IfOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition, types = parser.parse_operand(i1), parse_result_types(parser)
        if_true, if_false = terminated(parser.parse_region(), scf.YieldOp), None
        if parser.parse_optional_keyword("else"):
            if_false = terminated(parser.parse_region(), scf.YieldOp)
        attributes = parser.parse_optional_attr_dict()
        return cls(condition, types, if_true, if_false, attributes)


class ForOp(scf.ForOp):
    """With the attribute `unsignedCmp`, its bounds are read as unsigned."""

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        is_unsigned = parser.parse_optional_keyword("unsigned") is not None
        counter = parser.parse_argument(expect_type=False)
        bounds: list[UnresolvedOperand] = []
        for word in ("=", "to", "step"):
            parser.parse_characters(word)
            bounds.append(parser.parse_unresolved_operand())
        parser.parse_optional_keyword("iter_args")
        assignments = parse_assignments(parser)
        carried, initial = resolve_assignments(
            parser, assignments, parse_result_types(parser)
        )
        type = parser.parse_type() if parser.parse_optional_punctuation(":") else _INDEX
        start, stop, step = (parser.resolve_operand(bound, type) for bound in bounds)
        body = parser.parse_region([counter.resolve(type), *carried])
        op = cls(start, stop, step, initial, terminated(body, scf.YieldOp))
        op.attributes |= parser.parse_optional_attr_dict()
        if is_unsigned:
            op.attributes["unsignedCmp"] = UnitAttr()
        return op


class WhileOp(scf.WhileOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return parse_while(parser, cls)

    def print(self, printer: Printer) -> None:
        print_while(printer, self)


class ExecuteRegionOp(scf.ExecuteRegionOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        types = parse_result_types(parser)
        is_kept = parser.parse_optional_keyword("no_inline") is not None
        op = cls(types, parser.parse_region())
        op.attributes |= parser.parse_optional_attr_dict()
        if is_kept:
            op.attributes["no_inline"] = UnitAttr()
        return op

    def print(self, printer: Printer) -> None:
        print_result_types(printer, self)
        printer.print_string(" ")
        printer.print_region(self.region)
        printer.print_op_attributes(self.attributes)


class IndexSwitchOp(scf.IndexSwitchOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = super().parse(parser)
        for region in op.regions:
            terminated(region, scf.YieldOp)
        return op


def _parse_counters(parser: Parser) -> list[Parser.Argument]:
    """`(%i, %j)`."""
    return parser.parse_comma_separated_list(
        _PAREN, lambda: parser.parse_argument(expect_type=False).resolve(_INDEX)
    )


_Bounds: TypeAlias = tuple[Sequence[SSAValue], Sequence[int]]
"""The operands, and the numbers with a gap for each operand."""


def _parse_bounds(parser: Parser) -> _Bounds:
    """`(4, %n)`."""
    operands, numbers = parse_dynamic_index_list_without_types(
        parser, DYNAMIC_INDEX, delimiter=_PAREN
    )
    return [parser.resolve_operand(operand, _INDEX) for operand in operands], numbers


def _parse_ranges(parser: Parser) -> list[_Bounds]:
    """`= (0, 0) to (4, %n) step (1, 2)`."""
    bounds: list[_Bounds] = []
    for word in ("=", "to", "step"):
        parser.parse_characters(word)
        bounds.append(_parse_bounds(parser))
    return bounds


class ParallelOp(scf.ParallelOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        counters = _parse_counters(parser)
        starts, stops, steps = (operands for operands, _ in _parse_ranges(parser))
        has_initial = parser.parse_optional_keyword("init")
        operands = parser.parse_op_args_list() if has_initial else []
        types = parse_result_types(parser)
        initial = parser.resolve_operands(operands, types, parser.pos)
        body = terminated(parser.parse_region(counters), scf.ReduceOp)
        op = cls(starts, stops, steps, body, initial)
        op.attributes |= parser.parse_optional_attr_dict()
        return op


@irdl_op_definition
class InParallelOp(IRDLOperation):
    """Ends a step of an `scf.forall`, with its writes to the shared outputs."""

    name = "scf.forall.in_parallel"

    body = region_def("single_block")
    traits = traits_def(IsTerminator(), NoTerminator())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        body = parser.parse_region([])
        return cls.create(regions=[body], attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_region(self.body, print_empty_block=False)
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class ForallOp(IRDLOperation):
    """A nest of loops whose steps may run in any order."""

    name = "scf.forall"

    starts = var_operand_def(IndexType)
    stops = var_operand_def(IndexType)
    steps = var_operand_def(IndexType)
    outputs = var_operand_def()
    staticLowerBound = prop_def(DenseArrayBase.constr(i64))
    staticUpperBound = prop_def(DenseArrayBase.constr(i64))
    staticStep = prop_def(DenseArrayBase.constr(i64))
    mapping = opt_prop_def(ArrayAttr)
    body = region_def("single_block")
    res = var_result_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        counters = _parse_counters(parser)
        if parser.parse_optional_keyword("in"):
            count = len(counters)
            bounds = [((), [0] * count), _parse_bounds(parser), ((), [1] * count)]
        else:
            bounds = _parse_ranges(parser)
        parser.parse_optional_keyword("shared_outs")
        assignments, types = parse_assignments(parser), parse_result_types(parser)
        shared, outputs = resolve_assignments(parser, assignments, types)
        body = parser.parse_region([*counters, *shared])
        if not isinstance(body.block.last_op, InParallelOp):
            body.block.add_op(InParallelOp.create(regions=[Region(Block())]))
        names = ("staticLowerBound", "staticUpperBound", "staticStep")
        return cls.build(
            operands=[*(operands for operands, _ in bounds), outputs],
            result_types=[types],
            properties={
                name: integer_list(numbers)
                for name, (_, numbers) in zip(names, bounds, strict=True)
            },
            attributes=parser.parse_optional_attr_dict(),
            regions=[body],
        )

    def print(self, printer: Printer) -> None:
        arguments, count = self.body.block.args, len(self.staticStep)
        printer.print_string(" ")
        printer.print_operands(arguments[:count])
        for word, operands, numbers in (
            ("=", self.starts, self.staticLowerBound),
            ("to", self.stops, self.staticUpperBound),
            ("step", self.steps, self.staticStep),
        ):
            printer.print_string(f" {word} ")
            print_dynamic_index_list(
                printer, DYNAMIC_INDEX, operands, integers(numbers), delimiter=_PAREN
            )
        if self.outputs:
            printer.print_string(" shared_outs")
            print_assignments(printer, arguments[count:], self.outputs)
        print_result_types(printer, self)
        printer.print_string(" ")
        print_body(printer, self.body)
        mapping = {} if self.mapping is None else {"mapping": self.mapping}
        printer.print_op_attributes(mapping | self.attributes)


SCF = amended(
    scf.Scf,
    [
        ExecuteRegionOp,
        ForallOp,
        ForOp,
        IfOp,
        IndexSwitchOp,
        InParallelOp,
        ParallelOp,
        WhileOp,
    ],
)
