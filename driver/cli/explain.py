"""`anf explain`: show a failed compilation as a traceback."""

import time
from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import file_argument, json_option, read
from .terminal import show, working


@click.command(short_help="Show a failed compilation as a traceback.")
@file_argument
@click.option("--all", "all_frames", is_flag=True, help="Show library frames too.")
@json_option
def explain(file: Path, all_frames: bool, as_json: bool) -> None:
    """Show an analyze_fail file as a Python-style traceback.

    FILE may be the folder that MindSpore ran in. An old failure stays there after
    a run that succeeds, so the file's age is shown.

    \b
    Example:
      anf explain rank_0/om/analyze_fail.ir
    """
    if file.is_dir():
        with working("searching", file):
            from ..folders import find_failure

            file = find_failure(file)
            age = _duration(time.time() - file.stat().st_mtime)
        click.echo(f"Found {visible(str(file))}, written {age} ago", err=True)
    module = read(file)
    with working("explaining", file):
        from ... import reports

        report = reports.explain(module, all_frames=all_frames)
    show(report, as_json)


def _duration(seconds: float) -> str:
    """`3 days`, in the largest unit that it has two of."""
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
