"""From drafts, whose graphs use each other's values, to flat graphs with captures.

    main = DraftGraph("main")
    x = Parameter(main, name="x")
    main.parameters.append(x)
    inner = DraftGraph("inner")
    inner.result = DraftNode(inner, None, [x])  # a free variable
    main.nodes.append(call := DraftNode(main, None, [Mention(inner)]))
    main.result = DraftNode(main, None, [call])
    module = assemble(source, [main, inner])

The drafts are in `drafts`. Nothing here recurses, and time is linear in the output.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from sys import intern
from typing import cast

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue

from ..dialect import (
    AmbiguousOp,
    CallOp,
    ClosureOp,
    ConstantOp,
    GraphOp,
    PrimitiveAttr,
    ReturnOp,
    StrAttr,
    apply_primitive,
    make_module,
)
from ..dialect.collector import paused_gc
from ..dialect.constants import is_exact
from ..dialect.internals import fill_block, flat_reference, result_of
from ..dialect.limits import MAX_CAPTURES
from ..dialect.text import encode
from ..transforms.closures import FreeVariables, OutOfScopeError, TooManyCapturesError
from .candidates import rule_out
from .capture_count import needs_more_captures
from .drafts import (
    Ambiguous,
    Constant,
    DraftGraph,
    DraftNode,
    Mention,
    Operand,
    Owned,
    Parameter,
    Reference,
)
from .source import ReadError, Source


@paused_gc()
def assemble(
    source: Source,
    graphs: Sequence[DraftGraph],
    entry: DraftGraph | None = None,
    *,
    names: dict[Hashable, Operand] | None = None,
    unclosed: bool = False,
    error_text: str | None = None,
) -> ModuleOp:
    """The module of `graphs`, in their order. `entry` defaults to the first.

    - The drafts and `names` are used up.
    - `names` gives the meaning of each `Reference.key`.
    - A mentioned graph without a `result` is declared, in `graphs` or not.
    - The first graph of a name gets it as its symbol, and later ones a `label`.
    - If a graph uses others' values but the entry does not reach it, the last of those
      others gets an unused closure of it, which records what it captures.

    Raises `ReadError` for an undefined reference, a node that depends on itself, a
    value used outside its graph (unless `unclosed`), and too many captures.
    """
    held = [graph for graph in graphs if graph.result is not None]
    entry = entry or next(iter(held), None)
    references = _resolve(source, held, {} if names is None else names)
    if names is not None:
        names.clear()
    # Only a cycle shows that some candidate of an ambiguous operand is impossible.
    attempts = [False, True] if references else []
    while True:
        scopes = _Scopes(source, held, entry, unclosed)
        try:
            ops = _OpEmitter(scopes, graphs).build(keep_drafts=bool(attempts))
        except _CycleError as cycle:
            if not attempts:
                cause = f"this node of {cycle.node.graph.name} depends on itself"
                raise source.error(cycle.node.position, cause) from None
            rule_out(source, references, through_ambiguous=attempts.pop(0))
        else:
            for graph in held:
                graph.clear()
            first = None if entry is None else ops[entry]
            if first is not None:
                first.sym_visibility = None
            return make_module(
                ops.values(), first, unclosed=unclosed, error_text=error_text
            )


def _resolve(
    source: Source, graphs: list[DraftGraph], names: Mapping[Hashable, Operand]
) -> list[Ambiguous]:
    """Replaces every `Reference`, and gives the ambiguous operands."""
    references: dict[Ambiguous, None] = {}
    for graph in graphs:
        for node in graph.statements():
            for index, operand in enumerate(node.operands):
                if type(operand) is Reference:
                    if operand.key not in names:
                        cause = f"{operand.text} is not defined in {graph.name}"
                        raise source.error(
                            operand.position, f"{cause} or a graph around it"
                        )
                    operand = node.operands[index] = names[operand.key]
                if type(operand) is Ambiguous:
                    references[operand] = None
    return list(references)


class _Scopes:
    """What each graph captures: others' values that it or a graph it mentions uses."""

    def __init__(
        self,
        source: Source,
        graphs: list[DraftGraph],
        entry: DraftGraph | None,
        unclosed: bool,
    ) -> None:
        self._source = source
        outermost = () if unclosed else (entry,)
        self.free = FreeVariables[DraftGraph, Owned](graphs, outermost, MAX_CAPTURES)
        self.mentioned: dict[DraftGraph, tuple[DraftGraph, ...]] = {}
        self.unused_closures: dict[DraftGraph, list[Mention]] = {}
        uses = [use for graph in graphs for use in self._scan(graph)]
        readers = ((node.graph, value) for node, value in uses)
        if needs_more_captures(MAX_CAPTURES, readers, self.free.mentioned_by):
            raise self._too_many_captures(uses[-1][0].position)
        for node, value in uses:
            self._capture(node.graph, value, node.position)
        self._anchor(graphs, self._unreached(graphs, entry))
        self.free.mentioned_by.clear()  # Every capture is known now.

    def _scan(self, graph: DraftGraph) -> Iterator[tuple[DraftNode, Owned]]:
        """Notes the graphs that `graph` mentions, and gives its uses of free values."""
        mentioned: dict[DraftGraph, None] = {}
        for node in graph.statements():
            for operand in node.operands:
                if type(operand) is DraftNode or type(operand) is Parameter:
                    if operand.graph is not graph:
                        yield node, operand
                elif type(operand) is Mention:
                    if operand.graph not in mentioned:
                        mentioned[operand.graph] = None
                        self.free.note_mention(graph, operand.graph)
                elif type(operand) is Ambiguous:
                    for candidate in operand.candidates:
                        yield node, candidate
        self.mentioned[graph] = tuple(mentioned)

    def _capture(self, user: DraftGraph, value: Owned, position: int) -> None:
        try:
            self.free.note_use(user, value, value.graph)
        except OutOfScopeError:
            cause = f"{user.name} uses a value of {value.graph.name}"
            raise self._source.error(
                position, f"{cause}, which is not a graph around it"
            ) from None
        except TooManyCapturesError:
            raise self._too_many_captures(position) from None

    def _too_many_captures(self, position: int) -> ReadError:
        cause = f"the closures need more than {MAX_CAPTURES:,} captures"
        return self._source.error(position, cause)

    def _unreached(
        self, graphs: list[DraftGraph], entry: DraftGraph | None
    ) -> list[DraftGraph]:
        """The entry, then each graph that none of the earlier ones reaches."""
        starts: list[DraftGraph] = []
        seen: set[DraftGraph] = set()
        for start in graphs if entry is None else [entry, *graphs]:
            if start not in seen:
                starts.append(start)
                seen.add(start)
                stack = [start]
                while stack:
                    inner = self.mentioned.get(stack.pop(), ())
                    stack += (graph for graph in inner if graph not in seen)
                    seen.update(inner)
        return starts

    def _anchor(self, graphs: list[DraftGraph], starts: list[DraftGraph]) -> None:
        """Gives each of `starts` that captures anything an unused closure."""
        rank = {graph: index for index, graph in enumerate(graphs)}
        for graph in reversed(starts):
            if captures := list(self.free.of(graph)):
                owner = max((value.graph for value in captures), key=rank.__getitem__)
                self.unused_closures.setdefault(owner, []).append(Mention(graph))
                self.free.note_mention(owner, graph)
                for value in captures:
                    self._capture(owner, value, graph.position)


class _CycleError(Exception):
    def __init__(self, node: DraftNode) -> None:
        self.node = node


class _OpEmitter:
    def __init__(self, scopes: _Scopes, graphs: Sequence[DraftGraph]) -> None:
        self._scopes = scopes
        mentioned = (g for inner in scopes.mentioned.values() for g in inner)
        self._symbols = _unique_symbols(list(dict.fromkeys((*graphs, *mentioned))))
        self._references = {
            graph: flat_reference(encode(symbol))
            for graph, symbol in self._symbols.items()
        }
        self._exact: dict[Constant, bool] = {}
        self._values: dict[Operand, SSAValue] = {}
        self._ops: list[Operation] = []
        """Those of the graph that is being built."""

    def build(self, *, keep_drafts: bool) -> dict[DraftGraph, GraphOp]:
        """Drafts that are not kept make room for the ops, graph by graph."""
        ops: dict[DraftGraph, GraphOp] = {}
        for graph in self._symbols:
            ops[graph] = self._graph(graph)
            if not keep_drafts:
                graph.clear()
        return ops

    def _graph(self, graph: DraftGraph) -> GraphOp:
        op = GraphOp(
            self._symbols[graph],
            None if graph.result is None else Region(self._body(graph, graph.result)),
            captures=len(self._scopes.free.of(graph)),
            public=False,
            flags=graph.flags,
            weights=graph.weights,
            location=graph.location,
        )
        op.sym_name = self._references[graph].root_reference
        op.attributes.update(graph.attributes)
        if self._symbols[graph] != graph.name:
            op.label = StrAttr(graph.name)
        if graph.order is not None:
            op.order_text = graph.order
        return op

    def _body(self, graph: DraftGraph, result: DraftNode) -> Block:
        arguments = [*self._scopes.free.of(graph), *graph.parameters]
        block = Block(arg_types=[value.type for value in arguments])
        self._ops = []
        values = self._values = dict[Operand, SSAValue]()
        for value, argument in zip(arguments, block.args, strict=True):
            values[value] = argument
            argument.location = value.location
            name = value.name if isinstance(value, Parameter) else ""
            if name.isascii() and name.isidentifier() and name[0] != "_":
                argument.name_hint = intern(name)
        for node in graph.nodes:
            if node not in values:
                self._emit(node)
        for late in (*self._scopes.unused_closures.get(graph, ()), *result.operands):
            if late not in values and not isinstance(late, Constant):
                self._emit(late)
        op = ReturnOp(
            self._value(result.operands[0]),
            primitive=cast(PrimitiveAttr | None, result.primitive),
            location=result.location,
        )
        op.attributes.update(result.attributes or {})
        fill_block(block, (*self._ops, op))
        return block

    def _inputs(self, item: Operand) -> Sequence[Operand]:
        if type(item) is DraftNode:
            return item.operands
        if type(item) is Mention:
            return list(self._scopes.free.of(item.graph))
        return cast(Ambiguous, item).candidates

    def _emit(self, root: Operand) -> None:
        """Adds the op of `root`, after those that it needs and that are missing."""
        values = self._values
        if all(map(values.__contains__, inputs := self._inputs(root))):
            values[root] = self._add(root, [values[item] for item in inputs])
            return
        path: dict[Operand, None] = {root: None}
        stack = [iter(inputs)]
        while stack:
            for item in stack[-1]:
                if item not in values and type(item) is not Constant:
                    if item in path:
                        nodes = (n for n in reversed(path) if isinstance(n, DraftNode))
                        raise _CycleError(next(nodes))
                    path[item] = None
                    stack.append(iter(self._inputs(item)))
                    break
            else:
                stack.pop()
                item = path.popitem()[0]
                values[item] = self._add(item, [*map(self._value, self._inputs(item))])

    def _add(self, item: Operand, operands: list[SSAValue]) -> SSAValue:
        op: Operation
        if type(item) is DraftNode:
            if item.primitive is None:
                op = CallOp(
                    operands[0], operands[1:], item.type, location=item.location
                )
            elif isinstance(item.primitive, str):
                op = AmbiguousOp(
                    item.primitive, operands, item.type, location=item.location
                )
            else:
                op = apply_primitive(
                    item.primitive, operands, item.type, location=item.location
                )
            if item.attributes:
                op.attributes.update(item.attributes)
        elif type(item) is Mention:
            op = ClosureOp(self._references[item.graph], operands, item.type)
        else:
            reference = cast(Ambiguous, item)
            if reference.certain and len(operands) == 1:
                return operands[0]
            op = AmbiguousOp(reference.text, operands, reference.type)
        self._ops.append(op)
        return result_of(op)

    def _value(self, operand: Operand) -> SSAValue:
        """The value of an operand that is emitted already, or of a constant."""
        if (value := self._values.get(operand)) is not None:
            return value
        constant = cast(Constant, operand)
        op = ConstantOp(constant.value, constant.type)
        self._ops.append(op)
        if (exact := self._exact.get(constant)) is None:
            exact = self._exact[constant] = is_exact(constant.value)
        if exact:
            self._values[constant] = op.results[0]
        return op.results[0]


def _unique_symbols(graphs: list[DraftGraph]) -> dict[DraftGraph, str]:
    taken = {graph.name for graph in graphs} | {""}
    copies = {"": 1}
    symbols: dict[DraftGraph, str] = {}
    for graph in graphs:
        symbol = graph.name
        if graph.name in copies:
            while symbol in taken:
                copies[graph.name] += 1
                symbol = f"{graph.name}~{copies[graph.name]}"
            taken.add(symbol)
        copies.setdefault(graph.name, 1)
        symbols[graph] = symbol
    return symbols
