"""The arguments that subcommands share, and how they read a program."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ...printer.visible import visible
from .terminal import FAULT, working

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp

PATH = click.Path(path_type=Path, readable=False)

file_argument = click.argument("file", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
passes_option = click.option(
    "-p",
    "--passes",
    metavar="PASSES",
    help="A pipeline as xdsl-opt takes it, such as anf-dce,anf-validate.",
)


def stage_in(path: Path) -> Path:
    """`path`, or the last final stage if it is a folder of dumps."""
    if not path.is_dir():
        return path
    with working("searching", path):
        from ..folders import find_final_stage

        found = find_final_stage(path)
    click.echo(f"Found {visible(str(found))}", err=True)
    return found


def read(
    path: Path,
    passes: str | None = None,
    *,
    entry: str | None = None,
    lower: bool = True,
    fault: int = FAULT,
    before_passes: Callable[[ModuleOp], None] | None = None,
) -> ModuleOp:
    """The program at `path`, after `passes`, and with `entry` as its entry.

    With `lower`, one that is still written in other dialects is then converted to ANF.
    """
    path = stage_in(path)
    with working("reading", path, fault=fault):
        from ..files import load

        module = load(path)
    with working("transforming", path, fault=fault):
        from ...dialect import graphs_of

        if entry is not None:
            _choose_entry(module, entry)
        if before_passes is not None:
            before_passes(module)
        if not passes and graphs_of(module):
            return module  # Without the time that it takes to import the pipeline.
        from ..pipeline import apply_passes, ensure_anf

        if passes:
            apply_passes(module, passes)
        if lower:
            ensure_anf(module)
    return module


def _choose_entry(module: ModuleOp, name: str) -> None:
    from ...dialect.module import graphs_of, set_entry
    from ...evaluator.running.inputs import find_entry
    from ...transforms.lowering.conversion import convert_to_anf

    if graphs_of(module):
        set_entry(module, find_entry(module, name))
    else:
        convert_to_anf(module, entry=name)
