"""`anf cost`: arithmetic, parameters and memory, by layer, line or primitive."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .inputs import file_argument, json_option, read
from .terminal import show, working

if TYPE_CHECKING:
    from ...reports.cost import Grouping


@click.command(short_help="Show what each layer costs.")
@file_argument
@click.option(
    "--by",
    type=click.Choice(["layer", "line", "primitive"]),
    default="layer",
    show_default=True,
    help="What the rows are.",
)
@click.option(
    "--depth",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many levels of layers to show. By default all.",
)
@json_option
def cost(file: Path, by: Grouping, depth: int | None, as_json: bool) -> None:
    """Count multiply-accumulates, parameters and activations, and the peak of memory.

    A branch counts as its costliest arm, and a loop as one round.

    \b
    Example:
      anf cost model.mindir --depth 2
      anf cost 21_validate_0076.ir --by line
    """
    if depth is not None and by != "layer":
        raise click.UsageError("--depth needs --by layer")
    module = read(file)
    with working("counting", file):
        from ... import reports

        report = reports.cost(module, by=by, depth=depth)
    show(report, as_json)
