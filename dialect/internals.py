"""What xDSL's public interface does slowly, or with a loss.

No other module touches xDSL's private fields, except the subclasses of its parser in
`reader/mlir`, which override its private steps.
"""

# pyright: reportPrivateUsage=false

from collections.abc import Callable, Iterable
from operator import attrgetter

from xdsl.dialect_interfaces import DialectInterface
from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    LocationAttr,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import (
    Attribute,
    Block,
    BlockArgument,
    Dialect,
    Operation,
    OpResult,
    SSAValue,
    SSAValues,
    Use,
)
from xdsl.parser import AttrParser
from xdsl.printer import Printer

_NOT_NESTED = ArrayAttr[StringAttr](())

operands_of: Callable[[Operation], tuple[SSAValue, ...]] = attrgetter("_operands")
"""For loops over every op: `op.operands` makes a new view each time."""

has_successors: Callable[[Operation], object] = attrgetter("_successors")


def ops_of(block: Block) -> list[Operation]:
    """`list(block.ops)`, without two calls for each op."""
    ops: list[Operation] = []
    op = block._first_op
    while op is not None:
        ops.append(op)
        op = op._next_op
    return ops


def result_of(op: Operation) -> OpResult:
    """`op.results[0]`, which xDSL indexes in Python."""
    (result,) = op.results
    return result


def flat_reference(symbol: str) -> SymbolRefAttr:
    """`SymbolRefAttr(symbol)`, without a new empty array and its verification."""
    reference = SymbolRefAttr.__new__(SymbolRefAttr)
    object.__setattr__(reference, "root_reference", StringAttr(symbol))
    object.__setattr__(reference, "nested_references", _NOT_NESTED)
    return reference


def initialise(
    op: Operation,
    operands: Iterable[SSAValue | Operation],
    result_type: Attribute | None,
    properties: dict[str, Attribute],
    location: LocationAttr | None,
) -> None:
    """`Operation.__init__` for an op of at most one result, without regions.

    The op takes `properties` for its own.
    """
    values: list[SSAValue] = []
    uses: list[Use] = []
    for value in operands:
        if type(value) is not OpResult and type(value) is not BlockArgument:
            value = SSAValue.get(value)
        value.add_use(use := Use(op, len(uses)))
        values.append(value)
        uses.append(use)
    if values:
        op._operands, op._operand_uses = SSAValues(values), tuple(uses)
    if result_type is not None:
        op.results = SSAValues((OpResult(result_type, op, 0),))
    op.properties, op.attributes = properties, {}
    # Fields that came later would cost each op a dictionary, of three times its size.
    op.parent = op._prev_op = op._next_op = None
    op.location = UNKNOWN_LOC if location is None else location
    Operation.__post_init__(op)  # An implicit builder takes the op here.


def fill_block(block: Block, ops: Iterable[Operation]) -> None:
    """`block.add_ops(ops)` for new ops without regions, which cannot hold `block`."""
    last = block._last_op
    for op in ops:
        op.parent, op._prev_op = block, last
        if last is None:
            block._first_op = op
        else:
            last._next_op = op
        last = op
    block._last_op = last


def set_type(value: SSAValue, type: Attribute) -> None:
    """Retypes `value` itself.

    xDSL's way makes a new value, which drops an argument's location and is quadratic
    in the width of a tuple that uses it.
    """
    value._type = type


def set_arguments(block: Block, arguments: Iterable[BlockArgument]) -> None:
    """Gives `block` these arguments, old or new, in this order.

    Inserting or erasing them one by one is quadratic in the length of the signature.
    """
    block._args = tuple(arguments)
    for index, argument in enumerate(block._args):
        argument.index = index


def interfaces_of(dialect: Dialect) -> list[DialectInterface]:
    """xDSL gives only the one of a given class."""
    return dialect._interfaces


def print_as(printer: Printer, value: SSAValue, name: str) -> None:
    """Makes `printer` call `value` by a name that another value has too."""
    printer._ssa_values[value] = name


def skip_to(parser: AttrParser, position: int) -> None:
    """Moves `parser` past text that has been read without its lexer."""
    parser._resume_from(position)


def parse_dense_type(parser: AttrParser) -> Attribute:
    """The type after `dense<...> :`, which xDSL checks to have a static shape."""
    return parser._parse_dense_literal_type()
