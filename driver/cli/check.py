"""`anf check`: list all that is malformed or illegal."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import PATH, json_option, stage_in
from .terminal import FAULT, Failure, show, working


@click.command(short_help="List all that is malformed or illegal.")
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("--strict", is_flag=True, help="As anf-validate{strict=true}.")
@json_option
def check(files: tuple[Path, ...], strict: bool, as_json: bool) -> None:
    """Verify and validate each FILE, and list all faults with their source lines.

    Exits with 1 if there are any.

    \b
    Example:
      anf check dumps/*_validate_*.ir
    """
    from ... import reports
    from ...dialect import error_text_of
    from ...printer.wiring import call_stack
    from ..files import load

    status = 0
    checks: list[reports.Check] = []
    for file in files:
        try:
            file = stage_in(file)
            with working("checking", file):
                module = load(file, verify=False)
                report = reports.check(module, str(file), strict=strict)
        except Failure as failure:
            failure.show()
            status = max(status, failure.exit_code)
            report = reports.Check(str(file), (reports.Finding(failure.message),))
        else:
            status = max(status, FAULT if report.faults else 0)
            if not as_json:
                show(report, as_json)
            if error_text_of(module) is not None or call_stack(module):
                note = f"{file} records a failed compilation; see `anf explain`"
                click.echo(f"note: {visible(note)}", err=True)
        checks.append(report)
    if as_json:
        click.echo(json.dumps({"files": [asdict(check) for check in checks]}, indent=2))
    click.get_current_context().exit(status)
