"""`anf-cut`: keeps the part of a model between named nodes, as a model of its own.

    @main(%x, %w, %v) {
      %a = MatMul(%x, %w)                                   @main(%a, %v) {
      %b = MatMul(%a, %v)     inputs=a outputs=b    ->        %b = MatMul(%a, %v)
      return Softmax(%b)                                      return %b
    }                                                       }

The part has what its outputs are computed from, and the writes to what those read.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialect import (
    FUNC,
    ConstantOp,
    DependOp,
    Fault,
    FaultError,
    GraphOp,
    MakeTupleOp,
    NodeOp,
    Provenance,
    RefType,
    ReturnOp,
    TensorAttr,
    TupleAttr,
    UpdateStateOp,
    entry_of,
    graphs_of,
)
from ..dialect.collector import paused_gc
from ..dialect.internals import set_arguments, set_type
from ..dialect.module import copy_of, set_entry
from ..dialect.names import Names
from ..dialect.sources import Place, graph_of
from ..dialect.types import is_monad, sequence_type, without_ref
from ..dialect.weights import add_frozen_names, frozen_names
from ..evaluator.primitives.creation import identity
from ..evaluator.primitives.matching import is_changed, is_state
from ..evaluator.running.code import schedule
from .analysis.calls import Calls
from .analysis.digraphs import postorder
from .analysis.selection import SelectionError, find_node
from .analysis.writes import Writes
from .builder import Builder
from .dce.patterns import prune
from .state.chains import first_state, monad_of
from .symbols import GraphNames

__all__ = ["AnfCutPass"]

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AnfCutPass(ModulePass):
    """Keeps the part between named nodes, without the weights that it does not need."""

    name = "anf-cut"

    inputs: tuple[str, ...] = ()
    """The nodes that become its inputs. By default it starts where the model does."""
    outputs: tuple[str, ...] = ()
    """The nodes that become its results. By default it ends where the model does."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not self.inputs and not self.outputs:
            example = 'anf-cut{inputs="layer1" outputs="layer3"}'
            raise SelectionError(f"anf-cut needs inputs or outputs, as in {example}")
        inputs = [find_node(op, name) for name in self.inputs]
        cut(op, inputs, [find_node(op, name) for name in self.outputs])


@paused_gc()
def cut(module: ModuleOp, inputs: Sequence[Place], outputs: Sequence[Place]) -> None:
    """Raises `FaultError`, and changes nothing, if there is no such part."""
    whole = _graph_holding([*inputs, *outputs])
    calls, names = Calls(module), Names()
    copies: dict[SSAValue, SSAValue] = {}
    part = copy_of(whole, copies)
    if outputs:
        results = [copies[_value_at(place)] for place in outputs]
        part.return_op.operands = [Builder.at_end(part).pack(results)]
    weights = {copies[x]: data for x, data in _weights_of(whole, calls).items()}
    given = {
        _as_input(copies[_value_at(place)], _name(place, names), part): place
        for place in dict.fromkeys(inputs)
    }
    part.sym_name = StringAttr(GraphNames.of(module).fresh(f"{whole.symbol}_cut"))
    part.sym_visibility = part.label = part.order = part.defaults = None
    part.capture_count = 0
    module.body.block.add_op(part)
    try:
        _keep_what_is_needed(part, Calls(module))
        _set_signature(part, given, weights)
    except FaultError:
        module.body.block.erase_op(part)
        raise
    _make_only_root(part, module)
    prune(module)


def _graph_holding(places: Sequence[Place]) -> GraphOp:
    graph = cast(GraphOp, graph_of(places[0]))
    for place in places:
        if graph_of(place) is not graph:
            advice = "run anf-inline first, to bring them into one graph"
            message = f"this end of the cut is not in {graph.graph_name}, as another is"
            raise FaultError(Fault(message, place, (advice,)))
    return graph


def _value_at(place: Place) -> SSAValue:
    if isinstance(place, ReturnOp):
        return place.value
    return place.results[0] if isinstance(place, Operation) else place


def _name(place: Place, names: Names) -> str:
    """What to call the input that takes its place."""
    layer = names.layers.of(place) if isinstance(place, Operation) else None
    return (
        layer
        or Provenance.of(place.location).name
        or _value_at(place).name_hint
        or "input"
    )


def _weights_of(graph: GraphOp, calls: Calls) -> dict[SSAValue, TensorAttr]:
    """The data of each argument that is a weight, or is always passed the same one."""
    entry = cast(GraphOp, entry_of(calls.program.module))
    data = dict[SSAValue, TensorAttr](
        zip(entry.arguments[::-1], entry.weights[::-1], strict=False)
    )

    def sources(value: SSAValue) -> Iterable[SSAValue]:
        return (
            (calls.values_of(value) or ()) if isinstance(value, BlockArgument) else ()
        )

    weights: dict[SSAValue, TensorAttr] = {}
    for argument in graph.arguments:
        origins = [x for x in postorder([argument], sources) if not sources(x)]
        if len(origins) == 1 and origins[0] in data:
            weights[argument] = data[origins[0]]
    return weights


def _as_input(value: SSAValue, name: str, graph: GraphOp) -> BlockArgument:
    """A new parameter, which takes the place of `value`."""
    type = without_ref(value.type)
    parameter = graph.block.insert_arg(type, len(graph.arguments))
    parameter.location = Provenance(name).to_location()
    parameter.name_hint = value.name_hint
    new: SSAValue = parameter
    if is_changed(value):  # The part must not write to its caller's tensor.
        b = Builder(InsertPoint.at_start(graph.block))
        new = b.apply(identity, parameter, result_type=value.type)
    value.replace_all_uses_with(new)
    return parameter


def _keep_what_is_needed(graph: GraphOp, calls: Calls) -> None:
    """Walks up from the result. States and `Depend`s do not make a node needed."""
    writes, ops = Writes(calls), list(schedule(graph))
    needed: set[object] = set()
    tensors_read: set[SSAValue] = set()

    def need(op: Operation) -> None:
        needed.add(op)
        for value in op.operands[: 1 if isinstance(op, DependOp) else None]:
            if not is_state(value):
                needed.add(value.owner)
                writes.add_origins(value, tensors_read)

    need(graph.return_op)
    for op in reversed(ops):
        if op in needed or not tensors_read.isdisjoint(writes.changed_by(op)):
            need(op)
    _erase_others(graph, ops, needed)


def _erase_others(graph: GraphOp, ops: list[NodeOp], needed: set[object]) -> None:
    """The chains of states stay, and order what is left."""
    for op in ops:
        if isinstance(op, MakeTupleOp) and op not in needed and _is_waited_for(op):
            if kept := [x for x in op.operands if x.owner in needed]:
                op.operands = kept
                set_type(op.result, sequence_type(x.type for x in kept))
                needed.add(op)
        elif isinstance(op, UpdateStateOp | DependOp):
            first, *attached = op.operands
            kept = [x for x in attached if x.owner in needed]
            if kept and (op in needed or is_state(op.result)):
                op.operands = [first, *kept]
                needed.add(op)
            else:
                op.result.replace_all_uses_with(first)
                needed.discard(op)
        elif is_state(op.result) and isinstance(op, ConstantOp):
            needed.add(op)
        elif is_state(op.result) and op not in needed:
            start = first_state(monad_of(op.result))
            Rewriter.insert_op(start, InsertPoint.before(op))
            op.result.replace_all_uses_with(start.result)
    for op in reversed(list(graph.block.ops)):
        if op not in needed and op.results[0].first_use is None:
            Rewriter.erase_op(op)


def _is_waited_for(op: MakeTupleOp) -> bool:
    users = (use.operation for use in op.result.uses)
    return all(isinstance(user, UpdateStateOp | DependOp) for user in users)


def _set_signature(
    graph: GraphOp,
    given: Mapping[BlockArgument, Place],
    weights: Mapping[SSAValue, TensorAttr],
) -> None:
    """The named inputs, the model's own that are still needed, and the weights."""
    for parameter, place in given.items():
        if parameter.first_use is None:
            raise FaultError(Fault("no output of the cut depends on this input", place))
    others: list[BlockArgument] = []
    for argument in graph.arguments:
        if is_monad(argument.type):
            start = first_state(argument.type)
            Rewriter.insert_op(start, InsertPoint.at_start(graph.block))
            argument.replace_all_uses_with(start.result)
        if argument not in given and argument.first_use is not None:
            others.append(argument)
    inputs = [x for x in others if x not in weights]
    held = [x for x in others if x in weights]
    if any(x.type == FUNC for x in inputs):
        message = "the part calls a function from outside; run anf-inline first"
        raise FaultError(Fault(message))
    if given and (extra := [x for x in inputs if not isinstance(x.type, RefType)]):
        listed = ", ".join(
            Provenance.of(x.location).name or x.name_hint or "?" for x in extra
        )
        _log.warning("the part also needs %s, which follows the inputs named", listed)
    set_arguments(graph.block, [*given, *inputs, *held])
    graph.defaults = TupleAttr(weights[x] for x in held) if held else None


def _make_only_root(graph: GraphOp, module: ModuleOp) -> None:
    frozen = frozen_names(module)
    for other in graphs_of(module).values():
        if other is not graph and not other.is_declaration:
            other.sym_visibility = StringAttr("private")
    set_entry(module, graph)
    add_frozen_names(module, frozen)
