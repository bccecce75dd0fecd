"""The values of one graph while it is traced, and what its plain nodes give."""

from collections.abc import Sequence

from xdsl.ir import SSAValue

from ....dialect import (
    ConstantOp,
    DependOp,
    FuncType,
    MakeTupleOp,
    NodeOp,
    PrimitiveOp,
    RefType,
    SwitchLayerOp,
    SwitchOp,
    TupleGetItemOp,
    primitive_of,
    to_python,
)
from ....dialect.types import element_types
from ....evaluator.primitives.assignments import assign
from ....evaluator.primitives.identities import tensor_move
from ....evaluator.primitives.matching import definition_of
from ....evaluator.running.mutation import is_written
from ...analysis.effects import writes_in_its_mode
from .emitter import Emitter
from .values import Cell, Refusal, Static, Traced, View, leaves, opened


class Frame:
    def __init__(self, emitter: Emitter) -> None:
        self._emitter = emitter
        self._values: dict[SSAValue, Traced] = {}

    def __getitem__(self, source: SSAValue) -> Traced:
        return self._values[source]

    def all_of(self, sources: Sequence[SSAValue]) -> tuple[Traced, ...]:
        return tuple(self._values[source] for source in sources)

    def bind(self, source: SSAValue, value: Traced) -> None:
        """A tensor that is a Ref, or is written later, gets a cell."""
        is_tensor = isinstance(value, SSAValue) or (
            isinstance(value, Static) and value.is_data
        )
        if is_tensor and (isinstance(source.type, RefType) or is_written(source)):
            value = self._emitter.new_cell(self._emitter.operand(value))
        self._values[source] = value

    def choice_of(self, op: NodeOp) -> tuple[Traced, Sequence[Traced]] | None:
        """The selector and the options, if `op` chooses between data at run time."""
        if isinstance(op, SwitchOp):
            selector, options = self[op.condition], self.all_of(op.operands[1:])
        elif isinstance(op, SwitchLayerOp):
            selector, options = self[op.index], opened(self[op.branches])
        elif isinstance(op, TupleGetItemOp) and not isinstance(self[op.index], Static):
            selector, options = self[op.index], opened(self[op.input])
        else:
            return None
        if not isinstance(options, tuple) or any(map(_is_function, leaves(options))):
            return None
        return selector, options

    def value_of(self, op: NodeOp) -> Traced:
        match op:
            case PrimitiveOp():
                return self._apply(op, self.all_of(op.operands))
            case MakeTupleOp():
                return self.all_of(op.operands)
            case TupleGetItemOp():
                return self._item(opened(self[op.input]), self[op.index])
            case DependOp():
                return self[op.value]
            case _:
                return Static(op)

    def _item(self, items: Traced, index: Traced) -> Traced:
        is_known = isinstance(index, Static) and isinstance(index.op, ConstantOp)
        if not isinstance(items, tuple) or not is_known:
            raise Refusal("the length of the tuple, or the index, is not known")
        position = to_python(index.op.properties["value"])
        if not isinstance(position, int) or not -len(items) <= position < len(items):
            raise Refusal(f"a tuple of {len(items)} has no element {position}")
        return items[position]

    def _apply(self, op: PrimitiveOp, operands: tuple[Traced, ...]) -> Traced:
        emitter, definition = self._emitter, definition_of(op)
        if definition is tensor_move and len(operands) == 1:
            return emitter.operand(operands[0])
        if definition is assign and len(operands) == 2:
            variable, value = operands
            emitter.write(variable, value)
            return (
                variable if primitive_of(op).is_operator else emitter.operand(variable)
            )
        if definition is None:
            return emitter.apply(op, operands)
        if definition.view and isinstance(base := operands[0], Cell | View):
            if (types := element_types(op.result.type)) is None:
                return View(base, op, operands[1:])
            return tuple(View(base, op, operands[1:], i) for i in range(len(types)))
        if definition.writes or writes_in_its_mode(op):
            raise Refusal(f"{op.prim.prim_name} writes in place, and has no rule")
        return emitter.apply(op, operands)


def _is_function(value: Traced) -> bool:
    if not isinstance(value, Static):
        return False
    op = value.op
    return not isinstance(op, ConstantOp) or isinstance(op.result.type, FuncType)
