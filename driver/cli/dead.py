"""`anf dead`: list the work that nothing needs."""

from pathlib import Path

import click

from .inputs import file_argument, json_option, read
from .terminal import show, working


@click.command(short_help="List the work that nothing needs.")
@file_argument
@json_option
def dead(file: Path, as_json: bool) -> None:
    """List what anf-dce would remove, by the line of your source that made it.

    \b
    Example:
      anf dead 21_validate_0076.ir
    """
    module = read(file)
    with working("analysing", file):
        from ... import reports

        report = reports.dead(module)
    show(report, as_json)
