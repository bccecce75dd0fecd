"""A whole dump: its header, and what stands around each graph's nodes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument

from ...dialect import (
    CallOp,
    GraphOp,
    Provenance,
    StrAttr,
    Version,
    entry_of,
    error_text_of,
    is_unclosed,
    to_python,
)
from ...formats.dumps import ERROR_HEADING, meaning_lines
from ...formats.ir import decorations, words
from ...transforms.export.mindspore.nested_form import NestedForm
from ..layout import Layout
from . import text as raw
from .comments import comments
from .names import INLINE, IrNames
from .statements import StatementPrinter
from .types import TypePrinter

_ENDS_ERROR = re.compile(rf"# ?IR entry|{words.FAILURE_HEADING}|# 1\.This|# =====")
_ENDS_LIST = re.compile(
    r"subgraph |symbol engine|# ?(?:IR entry|=====|[Oo]rder:)|# (?:The|num) |No more"
    rf"| {{6}}:|(?:{'|'.join(words.LEADING_FLAGS)})\b"
)


def dump_lines(module: ModuleOp) -> Iterator[str]:
    """Raises `FaultError` before it gives any line."""
    layout = Layout(NestedForm(module))
    entry = entry_of(layout.module)
    meaning = meaning_lines(module, {Version.V2})
    if entry is None or is_unclosed(module) or error_text_of(module) is not None:
        yield from _failure(error_text_of(module))
    header = module.attributes.get(decorations.HEADER)
    others = _lines(header.data) if isinstance(header, StrAttr) else []
    if entry is not None:
        yield from _Dump(layout, entry).lines([*meaning, *others])
    else:
        yield from others or [words.ENTRY]
        yield "# Total subgraphs: 0"


def _lines(text: str) -> list[str]:
    return [raw.one_line(line).rstrip() for line in text.split("\n")]


def _failure(error_text: str | None) -> Iterator[str]:
    if error_text is not None:
        yield from (words.RULE, ERROR_HEADING, words.RULE, "")
        lines = (f" {t}" if _ENDS_ERROR.match(t) else t for t in _lines(error_text))
        yield from ("\n".join(lines).strip("\n"), "")
    heading = f"{words.FAILURE_HEADING} fails to help locate the problem."
    yield from (words.RULE, heading, words.RULE, "")


def _listed(text: str | None) -> list[str]:
    """The lines of a list below a graph. None may look like what follows the list."""
    lines = filter(None, _lines(text or ""))
    return [f"#> {line}" if _ENDS_LIST.match(line) else line for line in lines]


def _flags(flags: Iterable[tuple[str, Attribute]]) -> Iterator[str]:
    for key, attribute in flags:
        value = to_python(attribute)
        value = int(value) if isinstance(value, bool) else value
        text = str(value) if isinstance(value, str | int | float) else ""
        key = re.sub(r"[^\w.\-]", "_", key) or "_"
        yield f"{key}: {raw.one_line(text).strip()}"


class _Dump:
    def __init__(self, layout: Layout, entry: GraphOp) -> None:
        self._layout = layout
        self._entry = entry
        self._names = IrNames(layout, entry)
        self._types = TypePrinter()
        self._statements = StatementPrinter(layout, self._names, self._types)

    def _name(self, graph: GraphOp) -> str:
        return self._names.of_symbol[graph.symbol]

    def lines(self, other_header_lines: list[str]) -> Iterator[str]:
        yield words.ENTRY + self._name(self._entry)
        yield f"# Total subgraphs: {len(self._names.graphs)}"
        yield from self._symbols()
        yield ""
        if other_header_lines:
            yield from (*other_header_lines, "")
        flags = self._entry.flag_values.items()
        if own := [pair for pair in flags if pair[0] not in words.LEADING_FLAGS]:
            yield from ("# Attrs:", *_flags(own), "")
        yield from self._header_parameters()
        yield from self._counts()
        for graph in self._names.graphs:
            yield from self._graph(graph)

    def _symbols(self) -> Iterator[str]:
        """What a closed dump cannot otherwise say: its other roots, and its gaps."""
        if not is_unclosed(self._layout.module):
            for graph in self._layout.by_symbol.values():
                if graph.is_declaration:
                    yield words.DECLARED + self._name(graph)
                elif graph.is_public and graph is not self._entry:
                    yield words.PUBLIC + self._name(graph)

    def _fitting(self, value: BlockArgument) -> dict[str, str]:
        """A parameter's decorations, if its type is still as read."""
        about = self._names.of[value].about
        stamp = about.extra(decorations.STAMP)
        if stamp and stamp == self._statements.stamps.of([(value.type, False)]):
            return dict(about.extras)
        return {}

    def _type(self, value: BlockArgument) -> str:
        tail = self._fitting(value).get(decorations.TAIL, "")
        return self._types.text(value.type, tail)

    def _declaration(self, value: BlockArgument) -> str:
        named = self._names.of[value]
        return f"%para{named.number}_{named.name}"

    def _header_parameters(self) -> Iterator[str]:
        parameters = self._entry.parameters
        first_weight = len(parameters) - len(self._entry.weights)
        yield f"# Total params: {len(parameters)}"
        if parameters:
            yield "# Params:"
        for index, value in enumerate(parameters):
            marked = self._names.of[value].about.extra(decorations.DEFAULT) is not None
            default = "  :  has_default" if marked or index >= first_weight else ""
            more = self._fitting(value).get(decorations.MORE, "")
            yield f"{self._declaration(value)}: {self._type(value)}{default}{more}"
        yield ""

    def _counts(self) -> Iterator[str]:
        """Each use of a constant, a primitive or a graph counts as a node."""
        names, operands = self._names, self._layout.operands
        ops = [op for g in names.graphs for op in (*names.statements[g], g.return_op)]
        values = [v for op in ops if not isinstance(op, INLINE) for v in operands(op)]
        others = len({v for v in values if isinstance(v, BlockArgument)})
        others += sum(isinstance(value.owner, INLINE) for value in values)
        others += sum(2 for op in ops if isinstance(op, INLINE))
        others += sum(not isinstance(op, CallOp) for op in ops)
        yield "Node counting information:"
        yield f"Total number of nodes: {len(ops) + others}"
        yield f"Total number of cnodes: {len(ops)}"
        yield ""

    def _graph(self, graph: GraphOp) -> Iterator[str]:
        about, name = graph.provenance, self._name(graph)
        flags = graph.flag_values.items()
        yield from _flags(pair for pair in flags if pair[0] in words.LEADING_FLAGS)
        yield "subgraph attr:"
        yield from _flags(pair for pair in flags if pair[0] not in words.LEADING_FLAGS)
        if (engine := about.extra(decorations.ENGINE)) is not None:
            yield f"subgraph symbol engine: {engine}"
        yield f"subgraph instance: {name} : {about.extra(decorations.ADDRESS) or '0x0'}"
        parameters = () if graph is self._entry else graph.parameters
        notes = list(comments(Provenance(trail=about.trail)))
        if graph is not self._entry:
            types = ", ".join(map(self._type, parameters))
            after_effects = bool(notes) and notes[0].startswith("SideEffect:")
            notes.insert(after_effects, f"Parameters: {len(parameters)}, ({types})")
        yield from (f"# {note}" for note in notes)
        listed = ", ".join(map(self._declaration, parameters))
        yield f"subgraph @{name}{self._parent(graph, about)}({listed}) {{"
        yield from self._statements.lines(graph)
        yield "}"
        if order := _listed(graph.order_text):
            yield from ("# Order:", *order)
        yield ""
        if details := _listed(self._symbol_details(graph, about)):
            yield from ("symbol engine details:", *details, "")
        yield ""

    def _parent(self, graph: GraphOp, about: Provenance) -> str:
        parent = self._layout.parent(graph)
        name = about.extra(decorations.PARENT) if parent is None else self._name(parent)
        return "" if name is None else f" parent: [subgraph @{name}]"

    def _symbol_details(self, graph: GraphOp, about: Provenance) -> str | None:
        if (details := about.extra(decorations.MORE)) is None:
            return None
        slots = ((op.results[0].type, False) for op in self._names.statements[graph])
        fits = self._statements.stamps.of(slots) == about.extra(decorations.STAMP)
        return details if fits else None
