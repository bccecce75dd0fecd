"""`anf opt`: apply passes to a program, or convert it."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...formats.onnx import DEFAULT_OPSET, OPSETS
from ...printer.visible import visible
from .inputs import PATH, file_argument, passes_option, read, stage_in
from .running import constant_option, read_constants, read_weights, weights_option
from .terminal import show, show_text, working

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

    from ...evaluator.values import Array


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
@weights_option
@constant_option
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
    weights: tuple[Path, ...],
    constants: tuple[str, ...],
    external_data: bool | None,
    opset: int | None,
) -> None:
    """Apply passes to a program, and print it or write it in any format.

    \b
    Example:
      anf opt model.mindir -p anf-simplify -o smaller.mindir
      anf opt model.mindir --weights best.ckpt -o model.onnx
      anf opt 13_validate.dat --to mlir
    """
    from ...dialect import graphs_of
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
    to = format_of(output) if output else to
    checkpoint, values = read_weights(weights), read_constants(constants)
    before: dict[str, int] = {}

    def prepare(module: ModuleOp) -> None:
        if weights or constants:
            _fill(module, checkpoint if weights else None, values)
        if passes and sys.stderr.isatty():
            before.update(_nodes_by_primitive(module))

    module = read(file, passes, lower=to not in (None, "mlir"), before_passes=prepare)
    to = to or (own if own in ("dat", "ir") and graphs_of(module) else "mlir")
    with working("converting", file):
        if to != own:
            report_rounded(module)
        if output is not None:
            save(module, output, external_data=external_data, opset=opset)
        text = "" if output else to_text(module, to, locations=False)
    if output is None:
        show_text(text)
    if before and graphs_of(module):
        from ...reports.changes import NodeChanges

        show(NodeChanges(before, _nodes_by_primitive(module)), False, err=True)


def _fill(
    module: ModuleOp, weights: dict[str, Array] | None, constants: dict[str, object]
) -> None:
    from ...transforms.filling import fill_constants, fill_weights
    from ..pipeline import ensure_anf

    ensure_anf(module)
    fill_constants(module, constants)
    if weights is not None:
        fill_weights(module, weights)


def _nodes_by_primitive(module: ModuleOp) -> dict[str, int]:
    from ...reports.stats import count_primitives, nodes_of

    return count_primitives(nodes_of(module))
