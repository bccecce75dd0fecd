"""`anf explain`: show a failed compilation as a traceback."""

from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import file_argument, json_option, read
from .terminal import show, working


@click.command(short_help="Show a failed compilation as a traceback.")
@file_argument
@json_option
def explain(file: Path, as_json: bool) -> None:
    """Show an analyze_fail file as a Python-style traceback.

    FILE may be the folder that MindSpore ran in.

    \b
    Example:
      anf explain rank_0/om/analyze_fail.ir
    """
    if file.is_dir():
        with working("searching", file):
            from ..folders import find_failure

            file = find_failure(file)
        click.echo(f"Found {visible(str(file))}", err=True)
    module = read(file)
    with working("explaining", file):
        from ... import reports

        report = reports.explain(module)
    show(report, as_json)
