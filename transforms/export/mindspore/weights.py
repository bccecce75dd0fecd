"""Makes parameters again of the constants that are frozen weights.

MindSpore's formats have names, and room for large data, only for parameters.

    @main(%x) { call closure @g(%x) }         @main(%x, %w) { call closure @g[%w](%x) }
    @g(%x) {                                  @g[%w](%x) {
      %w = constant {anf.weight = "w"}  ->      return MatMul(%x, %w)
      return MatMul(%x, %w)                   }
    }
"""

from collections import defaultdict
from itertools import count

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument
from xdsl.rewriter import Rewriter

from ....dialect import (
    ClosureOp,
    ConstantOp,
    GraphOp,
    Provenance,
    RefType,
    TensorAttr,
    TupleAttr,
    entry_of,
    roots_of,
)
from ....dialect.constants import graphs_in
from ....dialect.internals import set_arguments
from ....dialect.module import defined_graphs
from ....dialect.weights import Weight, constant_weights, weight_name
from ....evaluator.primitives.matching import is_changed
from ...analysis.digraphs import reached_from


def thaw_weights(module: ModuleOp) -> None:
    """A constant stays one in a graph whose callers cannot all pass it."""
    entry, constants = entry_of(module), list(constant_weights(module))
    if entry is None or not constants:
        return
    mentions = _Mentions(module, entry)
    holders: dict[tuple[Weight, int], list[ConstantOp]] = defaultdict(list)
    for op, weight in constants:
        is_tensor = isinstance(op.value, TensorAttr) and not is_changed(op.result)
        if is_tensor and _graph_of(op) not in mentions.fixed:
            holders[weight, id(op.value)].append(op)
    taken = {weight_name(parameter) for parameter in entry.parameters}
    added: dict[GraphOp, dict[BlockArgument, BlockArgument]] = defaultdict(dict)
    data: list[Attribute] = []
    for (weight, _), ops in sorted(holders.items(), key=lambda item: item[0][0].folded):
        data.append(ops[0].value)
        parameter = _parameter(entry, _unique(weight, taken), ops[0])
        for graph in reached_from(map(_graph_of, ops), mentions.mentioned_by):
            added[graph][parameter] = BlockArgument(parameter.type, graph.block, -1)
        added[entry][parameter] = parameter
        for op in ops:
            op.result.replace_all_uses_with(added[_graph_of(op)][parameter])
            Rewriter.erase_op(op)
    if data:
        entry.defaults = TupleAttr([*entry.weights, *data])
        set_arguments(entry.block, [*entry.arguments, *added[entry]])
    for graph, captures in added.items():
        if graph is not entry:
            set_arguments(graph.block, [*captures.values(), *graph.arguments])
            graph.capture_count += len(captures)
            for closure in mentions.closures[graph]:
                outer = added[_graph_of(closure)]
                closure.operands = [
                    *map(outer.__getitem__, captures),
                    *closure.operands,
                ]


class _Mentions:
    def __init__(self, module: ModuleOp, entry: GraphOp) -> None:
        graphs = defined_graphs(module)
        self.closures: dict[GraphOp, list[ClosureOp]] = defaultdict(list)
        self.mentioned_by: dict[GraphOp, list[GraphOp]] = defaultdict(list)
        mentioned: dict[GraphOp, list[GraphOp]] = defaultdict(list)
        fixed = [root for root in roots_of(module) if root is not entry]
        for graph in graphs.values():
            for op in graph.block.ops:
                if isinstance(op, ClosureOp) and (target := graphs.get(op.symbol)):
                    self.closures[target].append(op)
                    self.mentioned_by[target].append(graph)
                    mentioned[graph].append(target)
                elif isinstance(op, ConstantOp):
                    fixed += (graphs[s] for s in graphs_in(op.value) if s in graphs)
        if entry in self.closures:
            fixed.append(entry)
        self.fixed = reached_from(fixed, mentioned)
        """The graphs that can be reached from one whose signature cannot change."""


def _graph_of(op: ConstantOp | ClosureOp) -> GraphOp:
    graph = op.parent_op()
    assert isinstance(graph, GraphOp)
    return graph


def _unique(weight: Weight, taken: set[str]) -> Weight:
    """A weight that two layers share may have been folded in two ways."""
    names = (f"{weight.name}.{n}" if n > 1 else weight.name for n in count(1))
    taken.add(name := next(name for name in names if name not in taken))
    return Weight(name, weight.folded or name != weight.name)


def _parameter(entry: GraphOp, weight: Weight, op: ConstantOp) -> BlockArgument:
    type = RefType(op.result.type, weight.name, parameter=True)
    location = Provenance(weight.label).to_location()
    return BlockArgument(type, entry.block, -1, location)
