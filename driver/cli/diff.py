"""`anf diff`: compare two programs, or the stages in a folder."""

import os
from pathlib import Path

import click

from .inputs import PATH, json_option, read
from .terminal import USAGE, show, working

_MAX_PROCESSES = 4
"""Each holds two stages in memory."""


@click.command(short_help="Compare two programs, or the stages in a folder.")
@click.argument("before", metavar="A", type=PATH)
@click.argument("after", metavar="[B]", type=PATH, required=False)
@click.option("--all", "unfolded", is_flag=True, help="Fold no change under its cause.")
@json_option
def diff(before: Path, after: Path | None, unfolded: bool, as_json: bool) -> None:
    """List the nodes added, removed and changed from A to B.

    Numbering, graph ids, addresses and debug names are ignored. Given one folder of
    dumps, show what each stage changed, and which input made a network compile again.
    Exits with 0 if nothing differs, 1 if something does, and 2 if a file cannot be
    read.

    \b
    Example:
      anf diff 03_auto_monad_0003.ir 21_validate_0076.ir
      anf diff dumps/
    """
    from ... import reports

    if after is not None:
        modules = read(before, fault=USAGE), read(after, fault=USAGE)
        with working("comparing with", after, fault=USAGE):
            report = reports.diff(*modules, fold=not unfolded)
    elif before.is_file():
        raise click.UsageError("give two files, or one folder of dumps")
    else:
        with working("comparing", before, fault=USAGE):
            from ..stages import diff_folder

            report = diff_folder(
                before, processes=min(os.cpu_count() or 1, _MAX_PROCESSES)
            )
    show(report, as_json)
    click.get_current_context().exit(0 if report.same else 1)
