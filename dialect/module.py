"""What a `builtin.module` of graphs says about the whole program."""

from collections.abc import Iterable
from typing import TypeVar

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr, UnitAttr
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from .graph import GraphOp
from .internals import ops_of
from .literals import StrAttr

_Op = TypeVar("_Op", bound=Operation)

_ENTRY = "anf.entry"
_UNCLOSED = "anf.unclosed"
_ERROR = "anf.error"


def make_module(
    graphs: Iterable[GraphOp],
    entry: GraphOp | None = None,
    *,
    unclosed: bool = False,
    error_text: str | None = None,
) -> ModuleOp:
    module = ModuleOp(list[Operation](graphs))
    if entry is not None:
        set_entry(module, entry)
    if unclosed:
        module.attributes[_UNCLOSED] = UnitAttr()
    if error_text is not None:
        module.attributes[_ERROR] = StrAttr(error_text)
    return module


def set_entry(module: ModuleOp, entry: GraphOp) -> None:
    module.attributes[_ENTRY] = entry.reference


def module_of(op: Operation) -> ModuleOp | None:
    """The module that `op` is, or lies in."""
    holder: Operation | None = op
    while holder is not None and not isinstance(holder, ModuleOp):
        holder = holder.parent_op()
    return holder


def graphs_of(module: ModuleOp) -> dict[str, GraphOp]:
    """Every graph, declarations included, by symbol and in the module's order."""
    return {
        op.symbol: op for op in ops_of(module.body.block) if isinstance(op, GraphOp)
    }


def defined_graphs(module: ModuleOp) -> dict[str, GraphOp]:
    """Likewise, but only those with a body."""
    graphs = (op for op in ops_of(module.body.block) if isinstance(op, GraphOp))
    return {graph.symbol: graph for graph in graphs if not graph.is_declaration}


def entry_of(module: ModuleOp) -> GraphOp | None:
    """The graph that `anf.entry` names, else `@main`, else the first public or any."""
    graphs = defined_graphs(module)
    named = module.attributes.get(_ENTRY)
    if isinstance(named, SymbolRefAttr):
        if named.root_reference.data not in graphs:
            raise DiagnosticException(f"the entry {named} is not a graph with a body")
        return graphs[named.root_reference.data]
    public = (graph for graph in graphs.values() if graph.is_public)
    return graphs.get("main") or next(public, None) or next(iter(graphs.values()), None)


def roots_of(module: ModuleOp) -> list[GraphOp]:
    """The graphs that are kept with their signatures, the entry first."""
    entry, unclosed = entry_of(module), is_unclosed(module)
    others = [
        graph
        for graph in defined_graphs(module).values()
        if graph is not entry and (unclosed or graph.is_public)
    ]
    return others if entry is None else [entry, *others]


def is_unclosed(module: ModuleOp) -> bool:
    """Whether it is a part of a program, as an `analyze_fail` file is."""
    return _UNCLOSED in module.attributes


def error_text_of(module: ModuleOp) -> str | None:
    """The message of the failed compilation that left this dump, if it has one."""
    text = module.attributes.get(_ERROR)
    return text.data if isinstance(text, StrAttr) else None


def copy_of(op: _Op, values: dict[SSAValue, SSAValue] | None = None) -> _Op:
    """A module or a graph, with the locations that xDSL's `clone` drops.

    Attributes are shared, weights too. `values` maps old values to new.
    """
    copy = op.clone({} if values is None else values)
    for old, new in zip(op.walk(), copy.walk(), strict=True):
        new.location = old.location
        if isinstance(old, GraphOp) and isinstance(new, GraphOp):
            for source, target in zip(old.arguments, new.arguments, strict=True):
                target.location = source.location
    return copy
