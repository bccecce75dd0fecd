"""`anf find`: list nodes by primitive, dtype, layer or line."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .inputs import file_argument, json_option, read
from .terminal import show, working

if TYPE_CHECKING:
    from ...dialect.layers import Phase


@click.command(short_help="List nodes by primitive, dtype, layer or line.")
@file_argument
@click.argument("node", required=False)
@click.option("--primitive", multiple=True, metavar="NAME", help="As Cast, or 'Conv*'.")
@click.option("--dtype", multiple=True, metavar="DTYPE", help="Of the result, as f16.")
@click.option("--layer", multiple=True, metavar="LAYER", help="As body.1, or '*.attn'.")
@click.option("--line", multiple=True, metavar="FILE:LINE", help="Or a whole FILE.")
@click.option(
    "--phase",
    type=click.Choice(["forward", "backward", "optimiser"]),
    help="The part of a training step.",
)
@click.option("--python", is_flag=True, help="What falls back to Python.")
@json_option
def find(
    file: Path,
    node: str | None,
    primitive: tuple[str, ...],
    dtype: tuple[str, ...],
    layer: tuple[str, ...],
    line: tuple[str, ...],
    phase: Phase | None,
    python: bool,
    as_json: bool,
) -> None:
    """List the nodes that meet every condition, with their types, layers and lines.

    An option that is repeated gives alternatives. NODE is as for `anf why`.

    \b
    Example:
      anf find 21_validate_0076.ir --primitive Cast --dtype f16
      anf find 21_validate_0076.ir --python
    """
    module = read(file)
    with working("searching", file):
        from ... import reports

        report = reports.find(
            module,
            node,
            primitive=primitive,
            dtype=dtype,
            layer=layer,
            line=line,
            phase=phase,
            python=python,
        )
    show(report, as_json)
