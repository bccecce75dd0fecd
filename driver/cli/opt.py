"""`anf opt`: apply passes to a program, or convert it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...formats.onnx import DEFAULT_OPSET, OPSETS
from ...printer.visible import visible
from .inputs import PATH, file_argument, passes_option, read, stage_in
from .terminal import show, show_text, working

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


@click.command(short_help="Apply passes to a program, or convert it.")
@file_argument
@passes_option
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    help="The file to write: .dat, .ir, .mindir, .mlir or .onnx.",
)
@click.option(
    "-t",
    "--to",
    type=click.Choice(["dat", "ir", "mlir"]),
    help="What to print without -o. By default FILE's format, or mlir.",
)
@click.option(
    "--external-data/--no-external-data",
    default=None,
    help="Whether a .mindir's or .onnx's weights go in a file beside it.",
)
@click.option(
    "--opset",
    type=click.IntRange(OPSETS[0], OPSETS[-1]),
    metavar="N",
    help=f"The version of an .onnx's operators. By default {DEFAULT_OPSET}.",
)
def opt(
    file: Path,
    passes: str | None,
    output: Path | None,
    to: str | None,
    external_data: bool | None,
    opset: int | None,
) -> None:
    """Apply passes to a program, and print it or write it in any format.

    \b
    Example:
      anf opt model.mindir -p anf-dce -o smaller.mindir
      anf opt model.mindir -o model.onnx
      anf opt 13_validate.dat --to mlir
    """
    from ...printer.losses import report_rounded
    from ..files import format_of, save, to_text

    if output is not None and format_of(output) is None:
        cause = f"{visible(str(output))} must end in .dat, .ir, .mindir, .mlir or .onnx"
        raise click.BadParameter(cause, param_hint="--output")
    if output is not None and to not in (None, format_of(output)):
        raise click.UsageError("--to contradicts the extension of --output")
    if opset is not None and (output is None or format_of(output) != "onnx"):
        raise click.UsageError("--opset needs an --output that ends in .onnx")
    file = stage_in(file)
    own = format_of(file)
    to = (
        format_of(output) if output else to or (own if own in ("dat", "ir") else "mlir")
    )
    before: dict[str, int] = {}

    def count(module: ModuleOp) -> None:
        before.update(_nodes_by_primitive(module) if sys.stderr.isatty() else {})

    module = read(file, passes, lower=to != "mlir", before_passes=count)
    with working("writing", file):
        if to != own:
            report_rounded(module)
        if output is not None:
            save(module, output, external_data=external_data, opset=opset)
        text = "" if output else to_text(module, to or "mlir", locations=False)
    if output is None:
        show_text(text)
    if before:
        from ...reports.changes import NodeChanges

        show(NodeChanges(before, _nodes_by_primitive(module)), False, err=True)


def _nodes_by_primitive(module: ModuleOp) -> dict[str, int]:
    from ...reports.stats import count_primitives, nodes_of

    return count_primitives(nodes_of(module))
