"""The values of one graph while it is traced, and what its plain nodes give."""

import math
from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
from xdsl.ir import SSAValue

from ....dialect import (
    ClosureOp,
    ConstantOp,
    DependOp,
    GraphOp,
    MakeTupleOp,
    NodeOp,
    PartialOp,
    PrimitiveOp,
    ProblemAttr,
    RefType,
    SwitchLayerOp,
    SwitchOp,
    TupleGetItemOp,
    primitive_of,
    to_python,
)
from ....dialect.types import element_types
from ....evaluator.primitives.application import application
from ....evaluator.primitives.assignments import assign
from ....evaluator.primitives.creation import contiguous
from ....evaluator.primitives.identities import tensor_move
from ....evaluator.primitives.matching import definition_of
from ....evaluator.primitives.text import raise_
from ....evaluator.running.mutation import is_written
from ....evaluator.values import from_attribute
from ...analysis.effects import writes_in_its_mode
from ...builder import static_shape_of
from .emitter import Emitter
from .values import Cell, Choice, Closure, Refusal, Static, Traced, View, opened


class Frame:
    def __init__(self, emitter: Emitter, graphs: Mapping[str, GraphOp]) -> None:
        self._emitter, self._graphs = emitter, graphs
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

    def value_of(self, op: NodeOp) -> Traced:
        """Of any node but a call. One that chooses at run time gives a `Choice`."""
        operands = self.all_of(op.operands)
        match op:
            case PrimitiveOp():
                return self._apply(op, operands)
            case ConstantOp():
                return Static(op)
            case ClosureOp():
                return Closure(self._graphs[op.symbol], operands)
            case PartialOp():
                return Closure(operands[0], operands[1:])
            case MakeTupleOp():
                return operands
            case DependOp():
                return operands[0]
            case SwitchOp():
                return Choice(operands[0], operands[1:], by_index=False)
            case SwitchLayerOp():
                return _item(operands[1], operands[0])
            case TupleGetItemOp():
                return _item(operands[0], operands[1])
            case _:
                raise Refusal(f"{op.name} cannot be exported")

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
        if definition is raise_:
            # Its type is made up, and need not fit what the other arm gives.
            emitter.apply(op, operands)
            return Static(ConstantOp(ProblemAttr("DeadNode")))
        is_of_view = definition is contiguous and isinstance(operands[0], View)
        if is_of_view and self._lies_apart(operands[0]):
            return emitter.operand(operands[0])
        if definition.view and isinstance(base := operands[0], Cell | View):
            if (types := element_types(op.result.type)) is None:
                return View(base, op, operands[1:])
            return tuple(View(base, op, operands[1:], i) for i in range(len(types)))
        if definition.writes or writes_in_its_mode(op):
            raise Refusal(f"{op.prim.prim_name} writes in place, and has no rule")
        return emitter.apply(op, operands)

    def _lies_apart(self, view: Traced) -> bool:
        """Whether Contiguous would copy a view's elements, and not share them."""
        views: list[View] = []
        while isinstance(view, View):
            views, view = [view, *views], view.base
        shape = static_shape_of(self._emitter.operand(view))
        options = [value for each in views for value in each.operands]
        if shape is None or not all(isinstance(value, Static) for value in options):
            raise Refusal("it is not known whether the view's elements lie together")
        positions = np.arange(math.prod(shape)).reshape(shape)
        for each in views:
            given = (from_attribute(cast(Static, x).op.value) for x in each.operands)
            picked = application(primitive_of(each.op))(positions, *given)
            positions = picked if each.item is None else picked[each.item]
        return bool((np.diff(np.ravel(positions)) != 1).any())


def _item(sequence: Traced, index: Traced) -> Traced:
    if not isinstance(items := opened(sequence), tuple) or not items:
        raise Refusal("it reads a tuple whose length is not known")
    position = to_python(index.op.value) if isinstance(index, Static) else None
    if not isinstance(position, int):
        return Choice(index, items, by_index=True)
    if not -len(items) <= position < len(items):
        raise Refusal(f"a tuple of {len(items)} has no element {position}")
    return items[position]
