"""Makes constants of the weights that nothing writes.

@main(%x, %w: ref "fc.weight") {        @main(%x) {
  %v = load(%w, %u)                       %w = constant {anf.weight = "fc.weight"}
  return MatMul(%x, %v)           ->      %v = load(%w, %u)
}                                         return MatMul(%x, %v)
                                        }
"""

from collections.abc import Collection

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument
from xdsl.rewriter import InsertPoint, Rewriter

from ....dialect import (
    ConstantOp,
    GraphOp,
    ListType,
    RefType,
    TensorAttr,
    TupleAttr,
    entry_of,
    is_unclosed,
)
from ....dialect.internals import set_arguments, set_type
from ....dialect.module import defined_graphs
from ....dialect.rounding import has_printed_floats, looks_rounded
from ....dialect.types import element_types, sequence_type
from ....dialect.values import RefKeyAttr
from ....dialect.weights import Weight, add_frozen_names, weight_name, weight_of
from ...analysis.writes import Writes
from ..facts import Facts


def freeze_weights(facts: Facts) -> bool:
    """A weight whose data the file lacks stays a parameter."""
    module, entry = facts.module, entry_of(facts.module)
    if entry is None or is_unclosed(module) or not _is_only_entered(entry, facts):
        return False
    defaults = dict(zip(entry.arguments[::-1], entry.weights[::-1], strict=False))
    frozen = {p: data for p, data in defaults.items() if _can_be_held(data, module)}
    if not frozen:
        return False
    writes, keys = Writes(facts.calls), _keys_mentioned(module)
    frozen = {
        parameter: data
        for parameter, data in reversed(frozen.items())
        if parameter not in writes.written and weight_name(parameter) not in keys
    }
    if not frozen:
        return False
    start = InsertPoint.at_start(entry.block)
    names = [_replace_by_constant(p, data, start) for p, data in frozen.items()]
    kept = [argument for argument in entry.arguments if argument not in frozen]
    set_arguments(entry.block, kept)
    left = [defaults[parameter] for parameter in kept if parameter in defaults]
    entry.defaults, entry.order = TupleAttr(left) if left else None, None
    add_frozen_names(module, names)
    _retype(module, set(names), writes)
    return True


def _is_only_entered(entry: GraphOp, facts: Facts) -> bool:
    """Whether no graph mentions it, so that no call passes the weights."""
    return all(g.op is not entry for g in facts.calls.program.targets.values())


def _can_be_held(data: TensorAttr, module: ModuleOp) -> bool:
    is_rounded = has_printed_floats(module) and looks_rounded(data)
    return data.to_numpy() is not None and not is_rounded


def _keys_mentioned(module: ModuleOp) -> set[str]:
    """MindSpore 1.x can reach a weight by a constant that holds its key."""
    constants = (op.value for op in module.walk() if isinstance(op, ConstantOp))
    return {value.data for value in constants if isinstance(value, RefKeyAttr)}


def _replace_by_constant(
    parameter: BlockArgument, data: TensorAttr, point: InsertPoint
) -> str:
    """Gives the name of the weight."""
    name = weight_name(parameter) or parameter.name_hint or f"arg{parameter.index}"
    known = weight_of(parameter)
    constant = ConstantOp(data)
    constant.attributes = Weight(name, known is not None and known.folded).attributes
    constant.result.name_hint = parameter.name_hint
    Rewriter.insert_op(constant, point)
    parameter.replace_all_uses_with(constant.result)
    return name


def _retype(module: ModuleOp, names: Collection[str], writes: Writes) -> None:
    """What held the Ref of a weight that is now frozen holds a tensor."""

    def without_refs(type: Attribute) -> Attribute:
        if isinstance(type, RefType):
            return type.tensor if type.key.data in names else type
        if id(type) not in retyped:
            old = element_types(type) or ()
            new = tuple(map(without_refs, old))
            is_same = all(a is b for a, b in zip(old, new, strict=True))
            is_list = isinstance(type, ListType)
            retyped[id(type)] = type, type if is_same else sequence_type(new, is_list)
        return retyped[id(type)][1]

    retyped: dict[int, tuple[Attribute, Attribute]] = {}
    """Each type is kept beside its new form, so that its identity stays taken."""
    for graph in defined_graphs(module).values():
        results = (result for op in graph.block.ops for result in op.results)
        for value in (*(() if graph.is_public else graph.arguments), *results):
            if value not in writes.written:
                set_type(value, without_refs(value.type))
