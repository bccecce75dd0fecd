"""What stands in a position that has to stay but is never read."""

from dataclasses import dataclass
from typing import TypeAlias

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType
from xdsl.ir import Attribute, BlockArgument, SSAValue
from xdsl.utils.hints import isa

from ... import dialect as anf
from ...dialect.conversion import scalar_attr
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.types import (
    ELLIPSIS_TYPE,
    NONE_TYPE,
    as_tensor,
    element_types,
    shape_of_type,
)
from ...dialect.values import ELLIPSIS
from ..analysis.flow_facts import WHOLE, FlowFacts
from ..analysis.program import CONSTANT, Graph
from .layout import Layout

_BY_TYPE: dict[type[Attribute], Attribute] = {
    type(anf.UNKNOWN): anf.to_attribute(0),
    type(anf.FUNC): anf.PrimitiveAttr("identity"),
    type(anf.STRING): anf.StrAttr(""),
    type(anf.UMONAD): anf.U,
    type(anf.IOMONAD): anf.IO,
    type(NONE_TYPE): anf.NONE,
    type(ELLIPSIS_TYPE): ELLIPSIS,
}


class Placeholders:
    """Makes each type's placeholder once, so a type that shares parts stays small."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[Attribute, Attribute | None]] = {}

    def of(self, type: Attribute) -> Attribute | None:
        """Zeros of `type`; None for a Ref, an environment or an unknown size."""
        if (made := self._made.get(id(type))) is None:
            made = self._made[id(type)] = type, self._make(type)
        return made[1]

    def _make(self, of: Attribute) -> Attribute | None:
        if (simple := _BY_TYPE.get(type(of))) is not None:
            return simple
        if isinstance(of, IndexType):
            return IntegerAttr(0, of)
        if (tensor := as_tensor(of)) is not None:
            dtype, shape = DTYPE_BY_TYPE.get(tensor.element_type), shape_of_type(tensor)
            if dtype is None or shape is None or -1 in shape:
                return None
            return anf.TensorAttr(of, bytes(dtype.numpy.itemsize))
        if (types := element_types(of)) is not None:
            elements = [e for t in types if (e := self.of(t)) is not None]
            sequence = anf.ListAttr if isinstance(of, anf.ListType) else anf.TupleAttr
            return sequence(elements) if len(elements) == len(types) else None
        return scalar_attr(0, of) if isa(of, IntegerType | AnyFloat) else None


@dataclass(frozen=True)
class NewConstant:
    value: Attribute
    type: Attribute
    unused: bool


NewOperand: TypeAlias = SSAValue | NewConstant


class Fillers:
    """Chooses what fills a position that stays but is not read.

    That is, by preference: the constant that is there, a placeholder, the live value
    that is there, another live value of its type, and last the dead value itself.
    """

    def __init__(
        self, flow: FlowFacts, layout: Layout, placeholders: Placeholders
    ) -> None:
        self.irreplaceable: list[tuple[int, int]] = []
        """Dead values that have to stay, each with the position that it fills."""
        self._flow, self._layout, self._placeholders = flow, layout, placeholders
        self._live_values: dict[Graph, dict[Attribute, int]] = {}

    def fill(
        self, user: int, index: int, position: int | None, type: Attribute = anf.UNKNOWN
    ) -> dict[int, NewOperand]:
        """The change, if any, to the operand of `user` at `index`."""
        value = self._flow.operands[user][index]
        operand = self._flow.program.op(user).operands[index]
        new = self.stand_in(value, operand, user, position, type)
        return {} if new is None else {index: new}

    def stand_in(
        self,
        value: int,
        operand: SSAValue,
        before: int,
        position: int | None,
        position_type: Attribute = anf.UNKNOWN,
    ) -> NewOperand | None:
        """What replaces `operand`, whose number is `value`. None if it stays.

        It is defined above the node `before`. `position` is a value that has the layout
        of the position, and `position_type` serves if `operand` has no type.
        """
        flow, layout, old = self._flow, self._layout, operand.type
        fits = layout.retyped(old, position) is old
        if fits and flow.kinds[value] == CONSTANT and not layout.shrinks(value):
            return None
        type = layout.retyped(position_type if old == anf.UNKNOWN else old, position)
        if (placeholder := self._placeholders.of(type)) is not None:
            return NewConstant(placeholder, type, unused=True)
        if fits and flow.flags[value] & WHOLE:
            return None
        other = self._live_values_of(flow.owners[value]).get(type, before)
        if other < before:
            return None if other == value else flow.program.ssa_value(other)
        self.irreplaceable.append((value, value if position is None else position))
        return None

    def _live_values_of(self, graph: Graph) -> dict[Attribute, int]:
        """The first value of each type that the graph needs anyway."""
        if graph not in self._live_values:
            program, flags = self._flow.program, self._flow.flags
            self._live_values[graph] = {
                type: value
                for value in reversed(range(graph.start, graph.end))
                if flags[value] & WHOLE
                and self._placeholders.of(type := program.type(value)) is None
                and isinstance(program.places[value], BlockArgument | anf.NodeOp)
            }
        return self._live_values[graph]
