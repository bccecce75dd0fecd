"""Gives in-place ops their pure form, where nothing else can see the tensor.

    %out = Conv2D(%x, %w)                     %out = Conv2D(%x, %w)
    %ref = InplaceAddExt(%out, %x, 1, %u)     %sum = AddExt(%out, %x, 1)
    %u1 = update_state(%u, %ref)        ->    %u1 = update_state(%u, %sum)
    %y = ReLU(load(%ref, %u1))                %y = ReLU(%sum)

A *variable* is a tensor that a graph makes and then writes, with all its *aliases*: the
results of the writes, and the views. The graph is walked in the order in which it runs,
and each use of an alias gets the value that the variable has by then.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from xdsl.ir import Block, Operation, SSAValue, Use
from xdsl.rewriter import Rewriter

from ....dialect import (
    CallOp,
    ConstantOp,
    DependOp,
    GraphOp,
    LoadOp,
    MakeTupleOp,
    PrimitiveOp,
    RefType,
    TupleGetItemOp,
    marker_of,
)
from ....dialect.internals import set_type
from ....dialect.module import defined_graphs
from ....dialect.types import element_types, sequence_type
from ....evaluator.primitives.matching import (
    Match,
    array_of,
    decode,
    definition_of,
    is_changed,
)
from ....evaluator.running.code import schedule
from ...analysis.effects import only_waits
from ...analysis.writes import Writes
from ...builder import Builder, shape_of
from ...state.reads import operands_read
from ..facts import Facts
from .pure_forms import View, as_view, as_views, as_write, gives_variable, value_written


def functionalize(facts: Facts) -> bool:
    found = {
        graph: tensors
        for graph in defined_graphs(facts.module).values()
        if (tensors := list(_candidates(graph)))
    }
    if not found:
        return False
    shared, changed = Writes(facts.calls).written_elsewhere, False
    for graph, tensors in found.items():
        order: dict[Operation, int] = {
            op: time for time, op in enumerate([*schedule(graph), graph.return_op])
        }
        variables = (_Variable.of(t, order) for t in tensors if t not in shared)
        if chosen := [variable for variable in variables if variable is not None]:
            _rewrite(chosen, list(order))
            graph.order, changed = None, True
    return changed


def _candidates(graph: GraphOp) -> Iterator[SSAValue]:
    """The new tensors that are written or viewed, and the inputs that are viewed."""
    results = (value for op in graph.block.ops for value in op.results)
    for value in (*graph.arguments, *results):
        is_ref = isinstance(value.type, RefType)
        if (is_ref or is_changed(value)) and shape_of(value) is not None:
            is_input = isinstance(value.owner, Block | CallOp) and not is_ref
            if is_input or _is_new(value):
                yield value


def _is_new(value: SSAValue) -> bool:
    """Whether no other value is the same tensor."""
    op = value.owner
    maker = op.input.owner if isinstance(op, TupleGetItemOp) else op
    if isinstance(maker, ConstantOp):
        return maker is op
    if not isinstance(maker, PrimitiveOp):
        return False
    definition = definition_of(maker)
    if definition is None or definition.kernel is None:
        return False
    return not (definition.raw or definition.view or definition.writes)


@dataclass
class _Variable:
    value: SSAValue
    """What it holds at the point that the rewrite has reached."""
    views: dict[SSAValue, tuple[View, ...]]
    """For each alias, the views that lead to it from the whole tensor."""
    writes: set[Operation]

    @staticmethod
    def of(tensor: SSAValue, order: Mapping[Operation, int]) -> "_Variable | None":
        """None if a write has no pure form, or something may see it happen."""
        variable, escapes = _Variable(tensor, {tensor: ()}, set()), list[Operation]()
        pending = [tensor]
        for alias in pending:
            for use in alias.uses:
                op, views = use.operation, variable.views[alias]
                if marker_of(op) is not None:
                    return None
                if use.index == 0 and (write := as_write(op)) is not None:
                    if not all(view.can_be_written for view in views):
                        return None
                    variable.writes.add(op)
                    if gives_variable(write):
                        variable.views[write.op.result] = views
                        pending.append(write.op.result)
                elif use.index == 0 and (parts := _aliases(op)) is not None:
                    # A tuple of views is only waited for, so the whole stands for it.
                    variable.views[op.results[0]] = views
                    for part, view in parts:
                        variable.views[part] = views if view is None else (*views, view)
                        pending.append(part)
                elif _needs_ref(use):
                    return None
                elif not _only_reads(use):
                    escapes.append(op)
        if variable.writes and not _is_new(tensor):
            return None
        last_write = max((order[op] for op in variable.writes), default=-1)
        if any(order[op] < last_write for op in escapes):
            return None
        has_view = any(variable.views.values())
        is_ref = isinstance(tensor.type, RefType)
        return variable if variable.writes or has_view or is_ref else None

    def read(self, b: Builder, alias: SSAValue) -> list[SSAValue]:
        """The present value of the whole, and of each view down to `alias`."""
        values = [self.value]
        for view in self.views[alias]:
            values.append(view.read(b, values[-1]))
        return values

    def write(self, b: Builder, node: Match) -> SSAValue:
        """Gives the new value of the part that `node` writes."""
        alias = node.op.operands[0]
        *wholes, old = self.read(b, alias)
        self.value = new = value_written(b, node, old)
        for view, whole in zip(self.views[alias][::-1], wholes[::-1], strict=True):
            self.value = view.write(b, whole, self.value)
        return new


def _aliases(op: Operation) -> list[tuple[SSAValue, View | None]] | None:
    """What `op` makes of its first operand, if that is the same memory."""
    if isinstance(op, DependOp):
        return [(op.result, None)]
    if not isinstance(op, PrimitiveOp):
        return None
    if (view := as_view(op.result)) is not None:
        return [(op.result, view)]
    if (parts := as_views(op.result)) is None:
        return None
    aliases: list[tuple[SSAValue, View | None]] = []
    for use in op.result.uses:
        if isinstance(read := use.operation, TupleGetItemOp):
            if (index := array_of(read.index)) is None:
                return None
            aliases.append((read.result, parts[int(index)]))
        elif not only_waits(use):
            return None
    return aliases


def _needs_ref(use: Use) -> bool:
    definition = definition_of(use.operation)
    if definition is None:
        return False
    is_viewed = definition.view and use.index == 0
    return is_viewed or use.index in (*definition.writes, *definition.may_write)


def _only_reads(use: Use) -> bool:
    """Whether the user takes the present value, or only waits, and keeps no Ref."""
    op = use.operation
    if isinstance(op, MakeTupleOp):
        return all(only_waits(outer) for outer in op.result.uses)
    return isinstance(op, LoadOp) or only_waits(use) or use.index in operands_read(op)


def _rewrite(variables: list[_Variable], ops: list[Operation]) -> None:
    """`ops` are in the order in which they run."""
    owners = {alias: variable for variable in variables for alias in variable.views}
    snapshots: dict[SSAValue, SSAValue] = {}
    """For the result of a `Load` or a write, the value that it had then."""
    obsolete: list[Operation] = []
    b = Builder.before(ops[0])

    def present(value: SSAValue) -> SSAValue:
        if value in owners:
            return owners[value].read(b, value)[-1]
        return snapshots.get(value, value)

    for variable in variables:
        if isinstance(type := variable.value.type, RefType):
            set_type(variable.value, type.tensor)
    for op in ops:
        if not any(value in owners or value in snapshots for value in op.operands):
            continue
        b.move_before(op)
        first, *others = op.operands
        variable = owners.get(first)
        if variable is not None and op in variable.writes:
            op.operands = [first, *map(present, others)]
            snapshots[op.results[0]] = variable.write(b, decode(cast(PrimitiveOp, op)))
        elif variable is not None and isinstance(op, LoadOp):
            snapshots[op.result] = present(first)
        elif variable is None or variable.views.keys().isdisjoint(op.results):
            op.operands = list(map(present, op.operands))
            _retype_tuple(op)
            continue
        obsolete.append(op)
    for op in reversed(obsolete):
        Rewriter.erase_op(op)


def _retype_tuple(op: Operation) -> None:
    if isinstance(op, MakeTupleOp) and element_types(op.result.type) is not None:
        types = (value.type for value in op.operands)
        set_type(op.result, sequence_type(types, op.is_list))
