"""Sums the cost of nodes and weights by layer, line or primitive, and prints it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from xdsl.dialects.builtin import AnyFloat, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import DiagnosticException

from ...dialect import ConstantOp, GraphOp, PrimitiveOp, TensorAttr, entry_of
from ...dialect.labels import counted, shorten
from ...dialect.layers import Phase, phase_of
from ...dialect.names import Names, place_of
from ...dialect.sources import Place
from ...dialect.types import as_tensor, shape_of_type
from ...printer.wiring import Wiring
from ..report import Line, Report, Site
from ..sizes import Uncountable, element_count, known_bytes
from ..stats import primitive_name, weight_types

if TYPE_CHECKING:
    from .counting import Count

Grouping: TypeAlias = Literal["layer", "line", "primitive"]

_INSTALLED = re.compile(r"^.*(site|dist)-packages[/\\]")
"""The part of a library's path that the text leaves out."""

_MAX_LISTED = 10
"""How many kinds of uncounted nodes the text shows."""


@dataclass
class CostRow:
    """A layer with all that is inside it, a source line, or a primitive."""

    name: str | None
    """None for the nodes that have no layer, or no line."""
    macs: int = 0
    parameters: int = 0
    activation_bytes: int = 0
    source: str | None = None
    rows: list[CostRow] = field(default_factory=list["CostRow"])
    """The layers inside a layer."""


@dataclass(frozen=True)
class LoopCost:
    """One round of a loop, or one level of a recursion."""

    site: Site
    macs: int
    activation_bytes: int


@dataclass(frozen=True)
class Uncounted:
    site: Site
    primitive: str
    reason: str


@dataclass(frozen=True)
class Cost(Report):
    macs: int
    """Multiply-accumulates in convolutions, matrix products and their gradients."""
    parameters: int
    activation_bytes: int
    """Of all the tensors that the nodes make."""
    weight_bytes: int
    peak_bytes: int
    """The weights, the inputs, and the most activations that are live at once."""
    macs_by_phase: dict[Phase, int]
    by: Grouping
    rows: list[CostRow]
    loops: tuple[LoopCost, ...]
    """The totals hold one round of each."""
    uncounted: tuple[Uncounted, ...]

    def lines(self) -> Iterator[Line]:
        total = CostRow("total", self.macs, self.parameters, self.activation_bytes)
        named = [*self._named(self.rows), ("total", total)]
        width = max(len(self.by), *(len(name) for name, _ in named))
        heads = f"{'MACs':>9} {'share':>6} {'parameters':>10} {'activations':>11}"
        yield Line(f"{self.by:{width}} {heads}", "strong")
        for name, row in named:
            share = f"{row.macs / self.macs:.1%}" if row.macs else ""
            text = f"{name:{width}} {_scaled(row.macs):>9} {share:>6}"
            text += f" {_scaled(row.parameters):>10}"
            text += f" {_scaled(row.activation_bytes, 'B'):>11}"
            text += f"  {shorten(row.source, 60)}" if row.source else ""
            yield Line(text, "strong" if row is total else "plain")
        if len(self.macs_by_phase) > 1:
            phases = (
                f"{_scaled(n)} {phase}" for phase, n in self.macs_by_phase.items()
            )
            yield Line(f"MACs: {', '.join(phases)}.")
        peak, weights = _scaled(self.peak_bytes, "B"), _scaled(self.weight_bytes, "B")
        yield Line(f"Peak of live memory: {peak}, with {weights} of weights.")
        for loop in self.loops:
            macs, made = _scaled(loop.macs), _scaled(loop.activation_bytes, "B")
            cost = f"{macs} MACs and {made} of activations per round"
            yield Line(f"Loop, counted once: {cost}, in {loop.site}", "changed")
        yield from self._uncounted_lines()

    def _named(self, rows: Sequence[CostRow]) -> Iterator[tuple[str, CostRow]]:
        pending = [(0, row) for row in reversed(rows)]
        while pending:
            depth, row = pending.pop()
            name = _INSTALLED.sub("", row.name or f"(no {self.by})")
            yield "  " * depth + name, row
            pending += [(depth + 1, inner) for inner in reversed(row.rows)]

    def _uncounted_lines(self) -> Iterator[Line]:
        kinds: dict[tuple[str, str], list[Site]] = defaultdict(list)
        for node in self.uncounted:
            kinds[node.primitive, node.reason].append(node.site)
        if kinds:
            nodes = counted(len(self.uncounted), "node")
            yield Line(f"Not counted, so the totals are too low: {nodes}", "bad")
        for (primitive, reason), sites in list(kinds.items())[:_MAX_LISTED]:
            yield Line(f"    {primitive} x{len(sites)}: {reason}, as in {sites[0]}")
        if len(kinds) > _MAX_LISTED:
            yield Line(f"    ... and {len(kinds) - _MAX_LISTED} more kinds; see --json")


def _scaled(number: int, unit: str = "") -> str:
    """`1.81 G`, `46.8 MB`, `512`: three digits, in powers of a thousand."""
    value, prefixes = float(min(number, 10**300)), ["", *"kMGTPE"]
    while value >= 999.5 and len(prefixes) > 1:
        value, prefixes = value / 1000, prefixes[1:]
    return f"{value:.3g} {prefixes[0]}{unit}".rstrip()


def cost(module: ModuleOp, *, by: Grouping = "layer", depth: int | None = None) -> Cost:
    """What one run of the entry costs, by the types in `module`.

    A branch counts as its costliest arm, and a loop as one round. `depth` is how many
    levels of layers get rows.
    """
    entry, names = _entry(module), Names()
    count, table = _count(module), _Table(by, depth, names)
    by_phase: dict[Phase, int] = defaultdict(int)
    for graph, runs in count.runs.items():
        for op in graph.nodes():
            if (work := count.work.get(op)) and any(work):
                macs = runs * work.macs
                table.add(op, CostRow(None, macs, 0, runs * work.activation_bytes))
                by_phase[phase_of(op) or "forward"] += macs
    weights = weight_types(module) or _constant_weights(module)
    readers = _first_readers(module)
    for weight, type in weights.items():
        with suppress(Uncountable):
            place = readers.get(weight) or place_of(weight)
            table.add(place, CostRow(None, parameters=element_count(type)))
    rows, weight_bytes = table.rows(), known_bytes(weights.values())
    inputs = known_bytes(p.type for p in entry.parameters if p not in weights)
    return Cost(
        macs=sum(row.macs for row in rows),
        parameters=sum(row.parameters for row in rows),
        activation_bytes=sum(row.activation_bytes for row in rows),
        weight_bytes=weight_bytes,
        peak_bytes=weight_bytes + inputs + count.peak_bytes,
        macs_by_phase={phase: macs for phase, macs in by_phase.items() if macs},
        by=by,
        rows=rows,
        loops=tuple(
            LoopCost(Site.of(header, names), *work)
            for header, work in count.rounds.items()
        ),
        uncounted=tuple(
            Uncounted(Site.of(op, names, own_code=True), primitive_name(op), reason)
            for op, reason in count.uncounted.items()
        ),
    )


def macs_by_node(module: ModuleOp) -> dict[Operation, int]:
    """For one run of each node that has any."""
    return {op: work.macs for op, work in _count(module).work.items() if work.macs}


def _entry(module: ModuleOp) -> GraphOp:
    if (entry := entry_of(module)) is None:
        raise DiagnosticException("there is no graph to count")
    return entry


def _count(module: ModuleOp) -> Count:
    from .counting import Count  # It imports the primitives.

    return Count(module, _entry(module))


def _constant_weights(module: ModuleOp) -> dict[SSAValue, Attribute]:
    """An export of PyTorch or JAX holds its weights as constant arrays of floats."""
    return {
        op.result: op.value.type
        for op in module.walk()
        if isinstance(op, ConstantOp) and isinstance(op.value, TensorAttr)
        if (tensor := as_tensor(op.value.type)) is not None and shape_of_type(tensor)
        if isinstance(tensor.element_type, AnyFloat) and not op.value.is_splat
    }


def _first_readers(module: ModuleOp) -> dict[SSAValue, Operation]:
    wiring = Wiring(module, state=False)
    readers: dict[SSAValue, Operation] = {}
    for op in module.walk():
        if isinstance(op, PrimitiveOp):
            for operand in op.operands:
                readers.setdefault(wiring.origin(operand), op)
    return readers


class _Table:
    def __init__(self, by: Grouping, depth: int | None, names: Names) -> None:
        self._by, self._depth, self._names = by, depth, names
        self._top = CostRow(None)
        self._rows: dict[str | None, CostRow] = {}

    def add(self, place: Place, cost: CostRow) -> None:
        outer = self._top
        for name, source in self._rows_of(place):
            if (row := self._rows.get(name)) is None:
                row = self._rows[name] = CostRow(name, source=source)
                outer.rows.append(row)
            row.macs += cost.macs
            row.parameters += cost.parameters
            row.activation_bytes += cost.activation_bytes
            outer = row

    def rows(self) -> list[CostRow]:
        """Layers in the order in which they run; other rows by their cost."""
        if self._by == "layer":
            return sorted(self._top.rows, key=lambda row: row.name is None)
        return sorted(self._top.rows, key=lambda r: (-r.macs, -r.activation_bytes))

    def _rows_of(self, place: Place) -> list[tuple[str | None, str | None]]:
        """The name and source text of each row that `place` is in, outermost first."""
        if self._by == "primitive":
            is_node = isinstance(place, PrimitiveOp)
            return [(primitive_name(place) if is_node else None, None)]
        if self._by == "line":
            site = Site.of(place, self._names, own_code=True)
            return [(site.file and f"{site.file}:{site.line}", site.source)]
        if (layer := self._names.layers.of(place)) is None:
            return [(None, None)]
        path = layer.split(".")[: self._depth]
        return [(".".join(path[: end + 1]), None) for end in range(len(path))]
