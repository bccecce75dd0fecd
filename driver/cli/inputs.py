"""The arguments that subcommands share, and how they read a program."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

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


def read(
    path: Path, passes: str | None = None, *, lower: bool = True, fault: int = FAULT
) -> ModuleOp:
    """The program at `path`, after `passes`.

    With `lower`, one that is still written in other dialects is then converted to ANF.
    """
    with working("reading", path, fault=fault):
        from ..files import load

        module = load(path)
    with working("transforming", path, fault=fault):
        from ..pipeline import apply_passes, ensure_anf

        if passes:
            apply_passes(module, passes)
        if lower:
            ensure_anf(module)
    return module
