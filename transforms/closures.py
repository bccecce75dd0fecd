"""Closure conversion and lambda lifting.

A graph that uses a value of another graph has a free variable. Closure conversion makes
it a capture, and lambda lifting makes a capture a parameter:

    free variable         closure conversion        lambda lifting
    @f(%y) {              @f[%x](%y) {              @f(%x, %y) {
      Add(%x, %y)           Add(%x, %y)               Add(%x, %y)
    }                     }                         }
    anf.closure @f        anf.closure @f[%x]        anf.partial(anf.closure @f, %x)
"""

from collections import defaultdict
from collections.abc import Collection, Container, Hashable, Iterable, Mapping, Sequence
from typing import Generic, TypeVar, cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialect import CallOp, ClosureOp, GraphOp, PartialOp, graphs_of
from ..dialect.collector import paused_gc
from ..dialect.internals import set_arguments
from ..dialect.limits import MAX_CAPTURES
from ..dialect.nodes import TARGETS

_Graph = TypeVar("_Graph", bound=Hashable)
_Value = TypeVar("_Value", bound=Hashable)


class OutOfScopeError(Exception):
    """A value is used in `graph`, or below it, where it cannot be captured."""

    def __init__(self, graph: object) -> None:
        self.graph = graph


class TooManyCapturesError(Exception):
    def __str__(self) -> str:
        return f"the closures need more than {MAX_CAPTURES:,} captures"


class FreeVariables(Generic[_Graph, _Value]):
    """What each graph captures: others' values that it, or a graph it mentions, uses.

    Graphs and values may be ops, or a reader's drafts of them. Note the mentions before
    the uses that pass through them. The `outermost` graphs can capture nothing.
    """

    def __init__(
        self,
        graphs: Iterable[_Graph],
        outermost: Container[_Graph | None],
        limit: int = MAX_CAPTURES,
    ) -> None:
        self._outermost = outermost
        self._captures = defaultdict[_Graph, dict[_Value, None]](dict)
        self.mentioned_by = {graph: dict[_Graph, None]() for graph in graphs}
        self._budget = limit

    def of(self, graph: _Graph) -> Collection[_Value]:
        """Its captures, in the order in which they were first used."""
        return self._captures.get(graph, ())

    def note_mention(self, user: _Graph, graph: _Graph) -> None:
        self.mentioned_by.setdefault(graph, {})[user] = None

    def note_use(self, user: _Graph, value: _Value, owner: _Graph) -> None:
        """Makes each graph on a way from `owner` down to `user` capture `value`."""
        stack = [user]
        while stack:
            graph = stack.pop()
            if graph is not owner and value not in self._captures[graph]:
                if graph in self._outermost:
                    raise OutOfScopeError(graph)
                self._captures[graph][value] = None
                stack += self.mentioned_by[graph]
                self._budget -= max(1, len(self.mentioned_by[graph]))
        if self._budget < 0:
            raise TooManyCapturesError


def capture_free_variables(
    closures: Mapping[GraphOp, Sequence[ClosureOp]], outermost: Iterable[GraphOp] = ()
) -> None:
    """Closure conversion of new graphs, each given with all the closures of it."""
    outermost = set(outermost)
    free = FreeVariables[Operation | None, SSAValue](closures, outermost)
    for graph, ops in closures.items():
        for closure in ops:
            free.note_mention(closure.parent_op(), graph)
    # An outermost graph can only misuse a value if it has inner graphs.
    inner = [graph for graph in closures if graph not in outermost]
    around = {user for graph in inner for user in free.mentioned_by[graph]}
    for graph in (g for g in closures if g in around or g not in outermost):
        block = graph.block
        for op in block.ops:
            for operand in op.operands:
                if (home := _block_of(operand)) is not block:
                    free.note_use(graph, operand, home.parent_op())
    capturing = {g: captured for g in closures if (captured := free.of(g))}
    for graph, captured in capturing.items():
        for closure in closures[graph]:
            closure.operands = tuple(captured)
    for graph, captured in capturing.items():
        _add_captures(graph, captured)


def _block_of(value: SSAValue) -> Block:
    owner = value.owner
    return cast(Block, owner.parent if isinstance(owner, Operation) else owner)


def _add_captures(graph: GraphOp, captured: Iterable[SSAValue]) -> None:
    block = graph.block
    captures: dict[SSAValue, BlockArgument] = {}
    for value in captured:
        capture = captures[value] = BlockArgument(value.type, block, 0)
        source = value if isinstance(value, BlockArgument) else value.owner
        capture.location = cast(BlockArgument | Operation, source).location
        capture.name_hint = value.name_hint
    set_arguments(block, (*captures.values(), *block.args))
    graph.capture_count = len(captures)
    for op in block.ops:
        if any(operand in captures for operand in op.operands):
            op.operands = [captures.get(operand, operand) for operand in op.operands]


@paused_gc()
def captures_to_partials(
    module: ModuleOp, chosen: Container[SSAValue] | None = None
) -> None:
    """Lambda lifting of the `chosen` captures, by default all, in the whole module."""
    graphs = graphs_of(module)
    closures: dict[GraphOp, list[ClosureOp]] = {graph: [] for graph in graphs.values()}
    for op in module.walk():
        if isinstance(op, ClosureOp):
            closures[graphs[op.symbol]].append(op)
    lift_captures(closures, chosen)


def lift_captures(
    closures: Mapping[GraphOp, Sequence[ClosureOp]],
    chosen: Container[SSAValue] | None = None,
) -> None:
    """Makes captures the leading parameters of their graphs, bound at each closure."""
    for graph, ops in closures.items():
        captures = graph.arguments[: graph.capture_count]
        lifted = [c for c in captures if chosen is None or c in chosen]
        if not lifted:
            continue
        staying = [c for c in captures if chosen is not None and c not in chosen]
        for closure in ops:
            bound = [closure.operands[capture.index] for capture in lifted]
            closure.operands = [closure.operands[capture.index] for capture in staying]
            _bind(closure, bound)
        set_arguments(graph.block, (*staying, *lifted, *graph.parameters))
        graph.capture_count = len(staying)


def _bind(closure: ClosureOp, arguments: Sequence[SSAValue]) -> None:
    """Gives `arguments` to the only call or partial of `closure`, or to a new one."""
    function = closure.result
    use = function.get_unique_use()
    if use and use.index == 0 and isinstance(user := use.operation, CallOp | PartialOp):
        user.operands = [function, *arguments, *user.operands[1:]]
        user.attributes.pop(TARGETS, None)
        return
    partial = PartialOp(
        [function, *arguments], function.type, location=closure.location
    )
    function.replace_uses_with_if(partial.result, lambda u: u.operation is not partial)
    Rewriter.insert_op(partial, InsertPoint.after(closure))
