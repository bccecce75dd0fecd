"""What the simplifier's patterns know of the module when a sweep starts."""

import math
from collections import defaultdict
from functools import cache
from typing import NamedTuple, TypeAlias, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import RewritePattern

from ...dialect import ClosureOp, GraphOp, NodeOp, PartialOp, PrimitiveOp, ReturnOp
from ...dialect.module import defined_graphs
from ...evaluator.inference.do_signature import precision_of
from ...evaluator.primitives.matching import Match, definition_of, match
from ..analysis.calls import Calls
from ..analysis.digraphs import postorder
from ..analysis.effects import may_copy
from ..analysis.program import CLOSURE, CONSTANT, Graph, Program
from .mutation import may_change_under_reader
from .sweep import sweep

_ALWAYS_COPIED = 8
"""A graph of so few nodes is hardly larger than a call of it."""


class CopyBudget:
    """How much the copies of graphs may add to a module, over all rounds of a pass."""

    def __init__(self, module: ModuleOp, max_growth: int) -> None:
        self.per_graph = max_growth
        # Only functions that are applied to themselves come near this: their copies
        # can go on without end, although no graph mentions itself.
        size = sum(len(graph.block.ops) for graph in defined_graphs(module).values())
        self.remaining = 16 * size + 50 * max_growth


class _Mention(NamedTuple):
    graph: Graph
    is_closure: bool
    """Otherwise a constant or an attribute names the graph."""
    uses: int


_Mentions: TypeAlias = dict[Graph, list[_Mention]]


class Facts:
    """The calls, the effects, and which graphs may be taken apart or copied.

    A graph *mentions* those that its closures name. A loop is a cycle of mentions, and
    its *header* is the graph at which a search from the roots enters it.
    """

    def __init__(self, module: ModuleOp, budget: CopyBudget) -> None:
        self.module, self.budget = module, budget
        self.calls = Calls(module)
        self.graphs = self.calls.graphs
        self.has_effect = self.calls.has_effect
        self.may_be_changed = cache(may_change_under_reader)
        self.headers: dict[GraphOp, None] = {}
        """Those of inner loops come first."""
        self.copyable: set[GraphOp] = set()
        """The graphs that are small enough to copy for each of their callers."""
        self.mentioned_once: set[GraphOp] = set()
        """The graphs that one closure names, and nothing else."""
        self.depths: dict[GraphOp, int] = {}
        """The length of the longest chain of mentions that starts at each graph."""
        self._own_sizes: dict[GraphOp, float] = {}
        self._matches: dict[tuple[object, ...], Match | None] = {}
        self._survey()

    def sweep(self, *patterns: RewritePattern) -> bool:
        """Applies `patterns`. If that changes anything, these facts are out of date."""
        return sweep(self.module, patterns, self.has_effect)

    def match(self, value: SSAValue) -> Match | None:
        """The application that gives `value`, decoded once for all the patterns."""
        op = value.owner
        if not isinstance(op, PrimitiveOp) or (definition := definition_of(op)) is None:
            return None
        if (key := (op, *op.operands)) not in self._matches:
            self._matches[key] = match(op, definition)
        return self._matches[key]

    def is_only_use(self, function: SSAValue) -> bool:
        """Whether `function` is a closure, or a partial, that alone names a graph.

        Its one user may then take that graph apart, or change its signature.
        """
        while function.has_one_use():
            op = function.owner
            if isinstance(op, ClosureOp):
                return self.graphs.get(op.symbol) in self.mentioned_once
            if not isinstance(op, PartialOp):
                return False
            function = op.function
        return False

    def is_small(self, graph: GraphOp, copies: int) -> bool:
        """Whether its own nodes may be copied so many times."""
        size = self._own_sizes.get(graph)
        return size is not None and self._affords(size, copies)

    def _affords(self, size: float, copies: int) -> bool:
        return size <= _ALWAYS_COPIED or size * copies <= self.budget.per_graph

    def _survey(self) -> None:
        """Goes from callees to callers, since a copy brings along what it inlines."""
        program = self.calls.program
        mentions_in, mentions_of = _mentions(program)
        roots, headers = set(program.roots), set[Graph]()
        has_precision = any(map(precision_of, self.graphs.values()))
        depths: dict[Graph, int] = {}
        inlined_sizes: dict[Graph, float] = {}
        for graph in postorder(
            program.roots, lambda g: (m.graph for m in mentions_in[g])
        ):
            inner, mentions = mentions_in[graph], mentions_of[graph]
            headers.update(m.graph for m in inner if m.graph not in depths)
            depths[graph] = 1 + max((depths.get(m.graph, 0) for m in inner), default=0)
            op = cast(GraphOp, graph.op)
            self.depths[op] = depths[graph]
            if graph in headers:
                self.headers[op] = None
            if not mentions or not self._is_plain(graph, has_precision):
                continue
            size = self._own_sizes[op] = self._own_size(graph, op)
            if graph in headers:
                continue
            size += sum(inlined_sizes.get(m.graph, 0) * m.uses for m in inner)
            if len(mentions) == 1 and mentions[0].is_closure and graph not in roots:
                self.mentioned_once.add(op)
                inlined_sizes[graph] = size
            copies = sum(m.uses for m in mentions) - (graph not in roots)
            if self._affords(size, max(copies, 1)):
                self.copyable.add(op)
                inlined_sizes[graph] = size

    def _is_plain(self, graph: Graph, has_precision: bool) -> bool:
        """Whether its body means the same in any other graph."""
        if graph.op is None or graph.returned < 0 or graph.op.defaults is not None:
            return False
        if not all(isinstance(op, NodeOp | ReturnOp) for op in graph.op.block.ops):
            return False
        if has_precision and any(map(awaits_precision, graph.op.block.ops)):
            return False
        return not any(map(self.calls.program.is_marked, graph.effects))

    def _own_size(self, graph: Graph, op: GraphOp) -> float:
        """Its number of nodes, or infinity if one of them must not be copied."""
        if not all(map(may_copy, op.block.ops)):
            return math.inf
        kinds = self.calls.program.kinds[graph.result + 1 : graph.end]
        return len(kinds) - kinds.count(CONSTANT) - kinds.count(CLOSURE)


def awaits_precision(op: Operation) -> bool:
    """Whether `anf-infer` will expand `op` by the mixed precision of its graph."""
    return isinstance(op, PrimitiveOp) and op.prim.kind == "DoSignaturePrimitive"


def _mentions(program: Program) -> tuple[_Mentions, _Mentions]:
    """By the graph that they are in, and by the graph that they name."""
    inside: _Mentions = defaultdict(list)
    naming: _Mentions = defaultdict(list)
    for value, graph in program.targets.items():
        if isinstance(op := program.places[value], ClosureOp):
            mention = _Mention(graph, True, _use_count(op.result))
        else:
            mention = _Mention(graph, False, 1)
        inside[program.owners[value]].append(mention)
        naming[graph].append(mention)
    return inside, naming


def _use_count(function: SSAValue) -> int:
    """How many uses a function has, by itself or in partials. At least one."""
    count, pending = 0, [function]
    while pending:
        for use in pending.pop().uses:
            if isinstance(use.operation, PartialOp) and use.index == 0:
                pending.append(use.operation.result)
            else:
                count += 1
    return max(count, 1)
