"""Graphs: module-level functions of one block."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Self, cast

from xdsl.dialects.builtin import (
    IntegerAttr,
    LocationAttr,
    ModuleOp,
    StringAttr,
    SymbolRefAttr,
    i64,
)
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    lazy_traits_def,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import HasParent, IsTerminator, SymbolOpInterface
from xdsl.utils.exceptions import VerifyException

from . import syntax
from .applications import STRUCTURAL_OPS, PrimitiveOp, StructuralOp
from .conversion import to_attribute, to_python
from .definitions import fits_definition
from .internals import initialise, operands_of, ops_of
from .literals import Record, StrAttr, TupleAttr
from .nodes import AmbiguousOp, CallOp, ClosureOp, ConstantOp, Operand
from .primitive import PrimitiveAttr
from .provenance import Provenance
from .tensors import TensorAttr
from .text import decode, encode
from .traits import DefinedAboveInBody, GraphCallable
from .values import DictAttr


@irdl_attr_definition
class OrderAttr(Record):
    """The text of a graph's `# order:` list, and how many nodes the graph had then."""

    name = "anf.order"

    text: StrAttr
    nodes: IntegerAttr


@irdl_op_definition
class GraphOp(IRDLOperation):
    """A function: `anf.graph private @g[%captured](%x: i64, %untyped) { ... }`.

    The block's arguments are the captures, then the parameters. A graph with no body is
    one that the module mentions but does not hold: calling it may do anything.
    """

    name = "anf.graph"

    body = region_def()
    sym_name = prop_def(StringAttr)
    sym_visibility = opt_prop_def(StringAttr)
    captures = opt_prop_def(IntegerAttr)
    label = opt_prop_def(StrAttr)
    """The name in the dump, where another graph has it too."""
    flags = opt_prop_def(DictAttr)
    order = opt_prop_def(OrderAttr)
    defaults = opt_prop_def(TupleAttr)
    """A tensor for each weight. The weights are the last parameters."""

    traits = traits_def(
        SymbolOpInterface(), GraphCallable(), DefinedAboveInBody(), HasParent(ModuleOp)
    )

    __hash__ = object.__hash__  # As in `NodeOp`.

    def __init__(
        self,
        name: str,
        body: Region | Sequence[Attribute] | None = (),
        *,
        captures: int = 0,
        public: bool = True,
        flags: Mapping[str, object] | None = None,
        weights: Sequence[TensorAttr] = (),
        location: LocationAttr | None = None,
    ) -> None:
        """`body` is a region, the argument types of an empty block to fill, or None."""
        if not isinstance(body, Region):
            body = Region() if body is None else Region(Block(arg_types=body))
        properties: dict[str, Attribute] = {"sym_name": StringAttr(encode(name))}
        if not public:
            properties["sym_visibility"] = _PRIVATE
        if flags:
            properties["flags"] = to_attribute(dict(flags))
        if weights:
            properties["defaults"] = TupleAttr(weights)
        Operation.__init__(
            self, properties=properties, regions=(body,), location=location
        )
        self.capture_count = captures

    @property
    def symbol(self) -> str:
        """Its key in `graphs_of`: unique in the module, and percent-encoded."""
        return self.sym_name.data

    @property
    def reference(self) -> SymbolRefAttr:
        return SymbolRefAttr(self.sym_name)

    @property
    def graph_name(self) -> str:
        """The name that people know it by."""
        return decode(self.symbol) if self.label is None else self.label.data

    @property
    def provenance(self) -> Provenance:
        return Provenance.of(self.location)

    @property
    def is_public(self) -> bool:
        return self.sym_visibility is None or self.sym_visibility.data == "public"

    @property
    def is_declaration(self) -> bool:
        return self.regions[0].first_block is None

    @property
    def block(self) -> Block:
        return cast(Block, self.regions[0].first_block)

    @property
    def capture_count(self) -> int:
        captures = self.captures
        return 0 if captures is None else captures.value.data

    @capture_count.setter
    def capture_count(self, count: int) -> None:
        self.captures = IntegerAttr(count, i64) if count else None

    @property
    def arguments(self) -> tuple[BlockArgument, ...]:
        """The captures, then the parameters."""
        block = self.regions[0].first_block
        return () if block is None else block.args

    @property
    def parameters(self) -> tuple[BlockArgument, ...]:
        return self.arguments[self.capture_count :]

    @property
    def weights(self) -> tuple[TensorAttr, ...]:
        """The initial values of the last parameters. They may have no data."""
        return cast(tuple[TensorAttr, ...], tuple(self.defaults or ()))

    @property
    def flag_values(self) -> dict[str, Attribute]:
        if self.flags is None:
            return {}
        return dict(zip(to_python(self.flags.keys), self.flags.values, strict=True))

    @property
    def return_op(self) -> ReturnOp:
        return cast(ReturnOp, self.block.last_op)

    def ops(self) -> list[Operation]:
        """Its body as it is now, the return included. A declaration has none."""
        block = self.regions[0].first_block
        return [] if block is None else ops_of(block)

    def nodes(self) -> Iterator[Operation]:
        """What MindSpore counts as nodes: no constant, closure or return."""
        for op in () if self.is_declaration else self.block.ops:
            if type(op) not in (ConstantOp, ClosureOp, ReturnOp):
                yield op

    @property
    def order_text(self) -> str | None:
        """The order list, unless nodes have come or gone since it was set."""
        order = self.order
        if order is None or order.nodes.value.data != sum(1 for _ in self.nodes()):
            return None
        return order.text.data

    @order_text.setter
    def order_text(self, text: str | None) -> None:
        if text is None:
            self.order = None
        else:
            count = IntegerAttr(sum(1 for _ in self.nodes()), i64)
            self.order = OrderAttr(StrAttr(text), count)

    def verify(self, verify_nested_ops: bool = True) -> None:
        """Leaves only a graph in doubt to xDSL's verifier, which words the errors."""
        if not (fits_definition(self) and self._is_well_formed()):
            super().verify(verify_nested_ops)
        elif not isinstance(self.next_op, GraphOp):
            super().verify(verify_nested_ops=False)  # It may be the module's last.

    def _is_well_formed(self) -> bool:
        if self._fault() is not None:
            return False
        block = self.regions[0].first_block
        if block is None:
            return True
        for op in ops_of(block):
            is_structural = type(op) in _STRUCTURAL
            if not (is_structural or type(op) in _OTHER_OPS):
                return False
            if op.parent is not block or not fits_definition(op):
                return False
            if is_structural and not cast(StructuralOp, op).is_spelled_right:
                return False
        return block.parent is self.regions[0]

    def _fault(self) -> str | None:
        block = self.regions[0].first_block
        if block is not None and block.next_block is not None:
            return "a graph has one block"
        if block is not None and not isinstance(block.last_op, ReturnOp):
            return "a graph ends with anf.return"
        captures, arguments = self.capture_count, len(block.args if block else ())
        if not 0 <= captures <= arguments:
            return "a graph cannot have more captures than arguments"
        if (weights := self.defaults) and (
            len(weights) > arguments - captures
            or not all(isinstance(weight, TensorAttr) for weight in weights)
        ):
            return "defaults must be tensors, at most one per parameter"
        return None

    def verify_(self) -> None:
        if (fault := self._fault()) is not None:
            raise VerifyException(fault)
        # A lookup from each closure would scan the module, so the last graph does all.
        later = self.next_op
        while later is not None and not isinstance(later, GraphOp):
            later = later.next_op
        if later is None and self.parent is not None:
            _verify_references(self.parent)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        def argument() -> Parser.Argument:
            name = parser.parse_argument(expect_type=False)
            resolved = name.resolve(syntax.parse_type(parser))
            resolved.location = parser.parse_optional_location()
            return resolved

        visibility = parser.parse_optional_visibility_keyword()
        symbol = parser.parse_symbol_name()
        square, paren = parser.Delimiter.SQUARE, parser.Delimiter.PAREN
        captures = parser.parse_optional_comma_separated_list(square, argument) or []
        parameters = parser.parse_optional_comma_separated_list(paren, argument)
        extra = parser.parse_optional_attr_dict_with_keyword()
        body = (
            None if parameters is None else parser.parse_region(captures + parameters)
        )
        graph = cls("", body, captures=len(captures))
        graph.sym_name, graph.sym_visibility = symbol, visibility
        for key, value in extra.data.items() if extra else ():
            (graph.properties if key in _LISTED else graph.attributes)[key] = value
        return graph

    def print(self, printer: Printer) -> None:
        def argument(value: BlockArgument) -> None:
            printer.print_block_argument(value, print_type=False)
            syntax.print_type(printer, value.type, ": ")
            if printer.print_debuginfo:
                printer.print_string(" ")
                printer.print_attribute(value.location)

        if self.sym_visibility is not None:
            printer.print_string(f" {self.sym_visibility.data}")
        printer.print_string(" ")
        printer.print_symbol_name(self.symbol)
        if self.capture_count:
            with printer.in_square_brackets():
                printer.print_list(self.arguments[: self.capture_count], argument)
        if not self.is_declaration:
            with printer.in_parens():
                printer.print_list(self.parameters, argument)
        listed = {
            key: self.properties[key] for key in _LISTED if key in self.properties
        }
        printer.print_op_attributes(listed | self.attributes, print_keyword=True)
        if not self.is_declaration:
            printer.print_string(" ")
            printer.print_region(self.body, print_entry_block_args=False)


_PRIVATE = StringAttr("private")

_LISTED = ("label", "flags", "defaults", "order")
"""The properties that are written among a graph's attributes."""


def _verify_references(module: Block) -> None:
    graphs = {op.symbol: op for op in ops_of(module) if isinstance(op, GraphOp)}
    for graph in graphs.values():
        for op in graph.ops():
            if type(op) is not ClosureOp:
                continue
            if (target := graphs.get(op.symbol)) is None:
                problem = "which is not a graph of this module"
            elif target.capture_count != len(operands_of(op)):
                problem = (
                    f"which takes {target.capture_count} captures,"
                    f" not {len(op.operands)}"
                )
            else:
                continue
            raise VerifyException(f"@{graph.symbol} mentions @{op.symbol}, {problem}")


@irdl_op_definition
class ReturnOp(IRDLOperation):
    """Ends a graph with its one result. Several results are a tuple."""

    name = "anf.return"

    value = operand_def()
    prim = opt_prop_def(PrimitiveAttr)

    traits = lazy_traits_def(lambda: (IsTerminator(), HasParent(GraphOp)))

    def __init__(
        self,
        value: Operand,
        *,
        primitive: PrimitiveAttr | None = None,
        location: LocationAttr | None = None,
    ) -> None:
        initialise(self, (value,), None, {}, location)
        if primitive is not None and not primitive.is_plain("Return"):
            self.prim = primitive

    @property
    def primitive(self) -> PrimitiveAttr:
        return _RETURN if self.prim is None else self.prim

    @property
    def provenance(self) -> Provenance:
        return Provenance.of(self.location)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        op = cls(syntax.parse_operand(parser), primitive=syntax.parse_spelling(parser))
        op.attributes = parser.parse_optional_attr_dict()
        return op

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        printer.print_ssa_value(self.value)
        syntax.print_spelling(printer, self.prim)
        printer.print_op_attributes(self.attributes)


_RETURN = PrimitiveAttr("Return")

_STRUCTURAL = frozenset(STRUCTURAL_OPS)
_OTHER_OPS = frozenset(
    (PrimitiveOp, ConstantOp, ClosureOp, CallOp, AmbiguousOp, ReturnOp)
)
"""The ops that have no `verify_` of their own."""
