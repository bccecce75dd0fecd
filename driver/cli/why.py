"""`anf why`: show what keeps a node alive."""

from pathlib import Path

import click

from .inputs import file_argument, json_option, read
from .terminal import show, working


@click.command(short_help="Show what keeps a node alive.")
@file_argument
@click.argument("node")
@json_option
def why(file: Path, node: str, as_json: bool) -> None:
    """Show the shortest chain of uses that keeps NODE alive, or that it is dead.

    NODE is GRAPH:%N, a debug name, file.py:LINE, or a layer (for its result).

    \b
    Example:
      anf why 21_validate_0076.ir net.py:42
      anf why 13_validate.dat construct.7:%3
    """
    module = read(file)
    with working("analysing", file):
        from ... import reports

        report = reports.why(module, node)
    show(report, as_json)
