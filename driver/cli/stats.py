"""`anf stats`: count graphs, nodes, primitives and weights."""

from pathlib import Path

import click

from .inputs import file_argument, json_option, read
from .terminal import show, working


@click.command(short_help="Count graphs, nodes, primitives and weights.")
@file_argument
@json_option
def stats(file: Path, as_json: bool) -> None:
    """Count graphs, nodes, primitives, and weights with their bytes.

    \b
    Example:
      anf stats model.mindir
    """
    module = read(file)
    with working("counting", file):
        from ... import reports

        report = reports.stats(module)
    show(report, as_json)
