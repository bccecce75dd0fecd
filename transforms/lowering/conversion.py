"""The pass: builds the graphs aside, and changes the module only if all went well."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from ...dialect import (
    CallOp,
    Fault,
    FaultError,
    GraphOp,
    NodeOp,
    Provenance,
    Version,
    graphs_of,
    set_version,
)
from ...dialect.collector import paused_gc
from ...dialect.module import set_entry
from ...dialect.text import decode
from ..builder import Builder
from ..closures import OutOfScopeError, TooManyCapturesError
from ..rewriting import apply_to
from ..symbols import GraphNames
from .building.converter import Converter, Pattern, name_of
from .building.patterns import Lowerings
from .func import declare, is_public

_DIALECTS = {
    **{name: name for name in ("arith", "cf", "func", "linalg", "math", "scf")},
    **{name: name for name in ("tensor", "tosa")},
    **dict.fromkeys(("stablehlo", "chlo", "sdy"), "stablehlo"),
}
"""The module here that has each one's `LOWERINGS`, imported when it is first met."""

_ENTRY_POINTS = "xdsl_anf.lowerings"
"""Other packages list their `Lowerings` in this group, under their dialect's name."""


@dataclass(frozen=True)
class ConvertToAnfPass(ModulePass):
    """Lowers functions to graphs, or lists every op that it cannot lower."""

    name = "convert-to-anf"

    entry: str | None = None

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        convert_to_anf(op, entry=self.entry)


@dataclass
class _ReplaceFunction(RewritePattern):
    """Puts a function's graphs in its place."""

    graphs: Mapping[Operation, Sequence[GraphOp]]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        rewriter.replace(op, self.graphs[op], [])


@paused_gc()
def convert_to_anf(
    module: ModuleOp, *, entry: str | None = None, lowerings: Iterable[Lowerings] = ()
) -> None:
    """Lowers `module` in place. After a `FaultError` it is as it was.

    `lowerings` add to the installed patterns, and take precedence over them.
    """
    sources = [op for op in module.ops if not isinstance(op, GraphOp)]
    if not sources:
        if entry is not None:
            set_entry(module, _named_graph(module, entry))
        return
    names = {op: name_of(op) for source in sources for op in source.walk()}
    patterns = _patterns(set(names.values()), lowerings)
    functions = [op for op in sources if isinstance(op, FuncOp)]
    symbols = {*map(decode, graphs_of(module)), *(f.sym_name.data for f in functions)}
    aside = ModuleOp([])
    builder = Builder(InsertPoint.at_end(aside.body.block))
    builder.names, builder.defers = GraphNames(symbols), True
    b = Converter(patterns, builder)
    b.refused |= {
        op: "no lowering" for op, name in names.items() if name not in patterns
    }
    for op in sources:
        if not isinstance(op, FuncOp):
            b.refused.setdefault(op, "it is not in a function")
        elif (graph := declare(b, op)) is not None:
            aside.body.block.add_op(graph)
    for function in functions:
        b.lower(function)
    if b.refused:
        raise FaultError(_refusals([op for op in names if op in b.refused], b.refused))

    main = None
    if entry is not None or not graphs_of(module) or "main" in b.functions:
        main = _entry_name(functions, entry)
        b.functions[main][1].sym_visibility = None
    _erase_unused_nodes(b)
    _close_graphs(b)
    if not graphs_of(module):
        set_version(module, Version.V2)
    apply_to(_ReplaceFunction(_graphs_by_function(b, aside)), functions)
    if main is not None:
        set_entry(module, _named_graph(module, main))


def _erase_unused_nodes(b: Converter) -> None:
    """Patterns make nodes in case they are needed. Calls and the source's own stay."""
    for graph in reversed(b.builder.closures):
        for op in graph.body.walk(reverse=True):
            is_unused = isinstance(op, NodeOp) and op.results[0].first_use is None
            if is_unused and not isinstance(op, CallOp) and op.results[0] not in b.kept:
                graph.block.erase_op(op)


def _close_graphs(b: Converter) -> None:
    try:
        b.builder.close([g for _, g in b.functions.values() if not g.is_declaration])
    except OutOfScopeError as error:
        name = next(n for n, (_, g) in b.functions.items() if g is error.graph)
        message = f"@{name} uses a value where it may not be defined"
        raise FaultError(Fault(message)) from None
    except TooManyCapturesError as error:
        raise FaultError(Fault(str(error))) from None


def _graphs_by_function(
    b: Converter, aside: ModuleOp
) -> dict[Operation, list[GraphOp]]:
    """Takes the graphs out of `aside`, where each function's parts follow its own."""
    sources = {graph: function for function, graph in b.functions.values()}
    graphs: dict[Operation, list[GraphOp]] = {}
    parts: list[GraphOp] = []
    for graph in graphs_of(aside).values():
        if graph in sources:
            parts = graphs[sources[graph]] = []
        graph.detach()
        parts.append(graph)
    return graphs


def _patterns(names: set[str], extra: Iterable[Lowerings]) -> dict[str, Pattern]:
    dialects = {name.partition(".")[0] for name in names}
    tables: list[Lowerings] = [
        import_module(f".{module}", __package__).LOWERINGS
        for dialect, module in _DIALECTS.items()
        if dialect in dialects
    ]
    tables += [
        p.load() for p in entry_points(group=_ENTRY_POINTS) if p.name in dialects
    ]
    return {
        name: pattern
        for table in (*tables, *extra)
        for name, pattern in table.patterns.items()
    }


def _named_graph(module: ModuleOp, name: str) -> GraphOp:
    for symbol, graph in graphs_of(module).items():
        if decode(symbol) == name and not graph.is_declaration:
            return graph
    raise FaultError(Fault(f"the entry @{name} is not a graph with a body"))


def _entry_name(functions: Sequence[FuncOp], entry: str | None) -> str:
    defined = {f.sym_name.data: f for f in functions if not f.is_declaration}
    if entry is not None and entry not in defined:
        raise FaultError(Fault(f"the entry @{entry} is not a function with a body"))
    if entry is not None or "main" in defined:
        return entry or "main"
    public = [name for name, function in defined.items() if is_public(function)]
    if len(candidates := public or list(defined)) == 1:
        return candidates[0]
    listed = ", ".join(f"@{name}" for name in candidates[:10]) or "none with a body"
    raise FaultError(
        Fault(
            f"there is no @main, nor just one public function ({listed}):"
            " name the entry, as in convert-to-anf{entry=f}"
        )
    )


def _refusals(ops: Sequence[Operation], reasons: Mapping[Operation, str]) -> Fault:
    alike = defaultdict[tuple[str, str], list[Operation]](list)
    for op in ops:
        alike[name_of(op), reasons[op]].append(op)
    lines = tuple(
        f"{name} ({len(found)} {'op' if len(found) == 1 else 'ops, the first'}"
        f" {_place(found[0])}): {reason}"
        for (name, reason), found in alike.items()
    )
    return Fault("these ops cannot be lowered to ANF:", notes=lines)


def _place(op: Operation) -> str:
    """Its location. xDSL's own parser gives it none, which leaves its names."""
    if (source := Provenance.of(op.location).source) is not None:
        return f"at {source}" + (f":{source.column}" if source.column else "")
    function: Operation | None = op
    while function is not None and not isinstance(function, FuncOp):
        function = function.parent_op()
    hint = op.results[0].name_hint if op.results else None
    where = "the module" if function is None else f"@{function.sym_name.data}"
    return f"in {where}" if hint is None else f"at %{hint} in {where}"
