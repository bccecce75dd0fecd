"""The pass: builds the graphs aside, and changes the module only if all went well."""

import logging
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoints, entry_points
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from ...dialect import (
    CallOp,
    Fault,
    FaultError,
    GraphOp,
    Version,
    graphs_of,
    set_version,
)
from ...dialect.collector import paused_gc
from ...dialect.module import set_entry
from ...dialect.text import decode
from ..analysis.digraphs import reached_from
from ..builder import Builder
from ..closures import OutOfScopeError, TooManyCapturesError
from ..rewriting import apply_to
from ..symbols import GraphNames
from .building.converter import Converter, Pattern, name_of
from .building.patterns import Lowerings
from .func import declare, is_public, record_signature
from .program import entry_name, references, symbol_of
from .refusals import place, refusals

_DIALECTS = {
    **{name: name for name in ("affine", "arith", "cf", "complex", "func", "linalg")},
    **{name: name for name in ("math", "ml_program", "scf", "tensor", "tm_tensor")},
    "tosa": "tosa",
    **dict.fromkeys(("stablehlo", "chlo", "sdy"), "stablehlo"),
}
"""The module here that has each one's `LOWERINGS`, imported when it is first met."""

_LEFT_OUT = (
    "@%s cannot be lowered, and is left out since the entry does not need it;"
    " convert-to-anf{entry=%s} says why"
)
_log = logging.getLogger(__name__)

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
    """Puts a function's graphs in its place. Other symbols just go."""

    graphs: Mapping[Operation, Sequence[GraphOp]]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        rewriter.replace(op, self.graphs.get(op, ()), [])


@paused_gc()
def convert_to_anf(
    module: ModuleOp, *, entry: str | None = None, lowerings: Iterable[Lowerings] = ()
) -> None:
    """Lowers `module` in place. After a `FaultError` it is as it was.

    A function that the entry does not need is left out if it cannot be lowered.
    `lowerings` add to the installed patterns, and take precedence over them.
    """
    sources = [op for op in module.ops if not isinstance(op, GraphOp)]
    if not sources:
        if entry is not None:
            set_entry(module, _named_graph(module, entry))
        return
    if isinstance(inner := module.ops.first, ModuleOp) and inner.next_op is None:
        convert_to_anf(inner, entry=entry, lowerings=lowerings)
        module.attributes |= inner.attributes
        Rewriter.inline_block(inner.body.block, InsertPoint.before(inner))
        Rewriter.erase_op(inner)
        return
    if strays := [op for op in sources if not _is_definition(op)]:
        reasons = dict.fromkeys(strays, "it is not in a function")
        raise FaultError(refusals(strays, reasons))

    functions = [op for op in sources if isinstance(op, FuncOp)]
    symbols = {name: op for op in sources if (name := symbol_of(op)) is not None}
    main = None
    if entry is not None or not graphs_of(module) or "main" in symbols:
        main = entry_name(functions, entry)
    lower = _Attempt(module, symbols, references(sources, symbols), main, [*lowerings])
    b, aside = lower(functions)
    if b.refused:
        b, aside = lower(lower.without_refused(functions, b.refused))
    if b.refused:
        raise FaultError(refusals([*b.refused], b.refused))
    for op in sources:
        if isinstance(op, ModuleOp):
            _log.warning("the inner module %s is left out", place(op))

    if main is not None:
        b.functions[main][1].sym_visibility = None
    for function, graph in b.functions.values():
        record_signature(graph, cast(FuncOp, function))
    _erase_unused_nodes(b)
    _close_graphs(b)
    if not graphs_of(module):
        set_version(module, Version.V2)
    apply_to(_ReplaceFunction(_graphs_by_function(b, aside)), sources)
    if main is not None:
        set_entry(module, _named_graph(module, main))


def _is_definition(op: Operation) -> bool:
    return isinstance(op, ModuleOp) or symbol_of(op) is not None


@dataclass
class _Attempt:
    """Lowers some functions of a module into graphs that are not yet a part of it."""

    module: ModuleOp
    symbols: Mapping[str, Operation]
    mentions: Mapping[Operation, Sequence[Operation]]
    entry: str | None
    lowerings: Sequence[Lowerings]

    def __call__(self, functions: Sequence[FuncOp]) -> tuple[Converter, ModuleOp]:
        names = {op: name_of(op) for function in functions for op in function.walk()}
        patterns = _patterns(set(names.values()), self.lowerings)
        aside = ModuleOp([])
        builder = Builder(InsertPoint.at_end(aside.body.block))
        builder.names = GraphNames(
            {*map(decode, graphs_of(self.module)), *self.symbols}
        )
        builder.defers = True
        b = Converter(patterns, builder)
        b.symbols, main = self.symbols, self.symbols.get(self.entry or "")
        if not any(main in mentioned for mentioned in self.mentions.values()):
            b.entry = self.entry
        b.refused |= {
            op: "no lowering" for op, name in names.items() if name not in patterns
        }
        for function in functions:
            if (graph := declare(b, function)) is not None:
                aside.body.block.add_op(graph)
        for function in functions:
            b.lower(function)
        return b, aside

    def without_refused(
        self, functions: Sequence[FuncOp], refused: Mapping[Operation, str]
    ) -> list[FuncOp]:
        """Those that need no refused op. Raises `FaultError` if the entry needs one."""
        faulty = {f: [op for op in f.walk() if op in refused] for f in functions}
        roots = functions if self.entry is None else [self.symbols[self.entry]]
        needed = reached_from(roots, self.mentions)
        if blocking := [op for f in functions if f in needed for op in faulty[f]]:
            raise FaultError(refusals(blocking, refused))
        users = defaultdict[Operation, list[Operation]](list)
        for user, mentioned in self.mentions.items():
            for symbol in mentioned:
                users[symbol].append(user)
        lost = reached_from([f for f in functions if faulty[f]], users)
        for function in filter(is_public, functions):
            if function in lost:
                name = function.sym_name.data
                _log.warning(_LEFT_OUT, name, name)
        return [function for function in functions if function not in lost]


def _erase_unused_nodes(b: Converter) -> None:
    """Patterns make nodes in case they are needed. Calls and the source's own stay."""
    for graph in reversed(b.builder.closures):
        for op in () if graph.is_declaration else reversed(graph.block.ops):
            is_unused = op.results and op.results[0].first_use is None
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
    tables += [p.load() for p in _plugins(tuple(sys.path)) if p.name in dialects]
    return {
        name: pattern
        for table in (*tables, *extra)
        for name, pattern in table.patterns.items()
    }


@cache
def _plugins(path: tuple[str, ...]) -> EntryPoints:
    """Those on `path`. Searching it takes longer than lowering a small program."""
    return entry_points(group=_ENTRY_POINTS)


def _named_graph(module: ModuleOp, name: str) -> GraphOp:
    for symbol, graph in graphs_of(module).items():
        if decode(symbol) == name and not graph.is_declaration:
            return graph
    raise FaultError(Fault(f"the entry @{name} is not a graph with a body"))
