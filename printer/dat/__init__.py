"""Prints a module as MindSpore 1.6's exporter prints a `.dat` dump."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.utils.target import Target

from ...dialect import (
    ClosureOp,
    ConstantOp,
    Fault,
    FaultError,
    GraphOp,
    Provenance,
    graphs_of,
)
from ...dialect.collector import paused_gc
from ...transforms.export.mindspore.effect_order import EffectOrder
from ...transforms.export.mindspore.nested_form import NestedForm
from ..layout import Layout
from ..losses import report_losses
from .file import FilePrinter

__all__ = ["AnfTarget", "print_dat"]


@paused_gc()
def print_dat(
    module: ModuleOp,
    stream: IO[str],
    *,
    entry_only: bool = False,
    check_integrity: bool = False,
    tagged: Sequence[Operation] = (),
) -> None:
    """Writes the `.dat` text of `module`, which must verify.

    `entry_only` leaves the other graphs out. With `check_integrity`, an unknown graph,
    parameter or value is a `FaultError`, and nothing is written. The `tagged` nodes are
    marked `#------------------------> N`, counting from 0.
    """
    for op in tagged:
        is_node = isinstance(op.parent_op(), GraphOp) and module.is_ancestor(op)
        if not is_node or isinstance(op, ConstantOp | ClosureOp):
            raise FaultError(Fault("only a node of the module can be tagged", op))
    form = NestedForm(module, keep=tagged)
    layout = _layout_in_order(form)
    tags = {form.counterpart(op): number for number, op in enumerate(tagged)}
    printer = FilePrinter(layout, entry_only, tags)
    pieces = printer.pieces()
    if check_integrity:
        pieces = list(pieces)
        if printer.statements.faults:
            raise FaultError(printer.statements.faults)
    stream.writelines(pieces)
    report_losses(module, "dat", shows_data=lambda tensor: False)


def _layout_in_order(form: NestedForm) -> Layout:
    """A `.dat` lists nodes as the return reaches them, which may reorder effects."""
    layout, order = Layout(form), EffectOrder(form.module)
    changed = [g for g in layout.graphs if order.is_changed(g, layout.statements(g))]
    if not changed:
        return layout
    form.pin_effects(changed)
    return Layout(form)


@dataclass(frozen=True)
class AnfTarget(Target):
    """Prints MindSpore's `.dat` text. The options are those of `print_dat`."""

    name = "anf"

    entry_only: bool = False
    check_integrity: bool = False
    tagged: tuple[str, ...] = ()
    """Each is a node's name or `%N`, after `GRAPH:` unless any graph will do."""

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        print_dat(
            module,
            output,
            entry_only=self.entry_only,
            check_integrity=self.check_integrity,
            tagged=_nodes_called(module, self.tagged),
        )


def _nodes_called(module: ModuleOp, wanted: Sequence[str]) -> list[Operation]:
    found: dict[str, list[Operation]] = {name: [] for name in wanted}
    for graph in graphs_of(module).values() if wanted else ():
        for op in () if graph.is_declaration else (*graph.nodes(), graph.return_op):
            about = Provenance.of(op.location)
            hint = op.results[0].name_hint if op.results else None
            number = hint if about.number is None else about.number
            for name in {about.name or hint, f"%{number}"}:
                for spelling in (name or "", f"{graph.graph_name}:{name}"):
                    found.get(spelling, []).append(op)
    if missing := [name for name, nodes in found.items() if not nodes]:
        raise FaultError(Fault(f"no node to tag is called {name}") for name in missing)
    return list(dict.fromkeys(op for nodes in found.values() for op in nodes))
