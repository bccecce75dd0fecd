"""`anf view`: open a program in the browser."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from .inputs import PATH, file_argument, read
from .terminal import show, working

if TYPE_CHECKING:
    from ...reports.view import Colouring


@click.command(short_help="Open a program in the browser, folded into its layers.")
@file_argument
@click.option(
    "--colour",
    "--color",
    type=click.Choice(["cost", "dead", "failure"]),
    help="What the colours show. A failure is shown by default.",
)
@click.option(
    "--diff", type=PATH, metavar="BEFORE", help="Colour what differs from this file."
)
@click.option("--state", is_flag=True, help="Show Load, UpdateState and Depend too.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="By default a free one."
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print Model Explorer's JSON instead."
)
def view(
    file: Path,
    colour: Colouring | None,
    diff: Path | None,
    state: bool,
    port: int,
    no_browser: bool,
    as_json: bool,
) -> None:
    """Show FILE in Google's Model Explorer, served to this machine alone, until Ctrl-C.

    Layers fold and unfold, and a node shows its types and its source line. It needs the
    extra `view`.

    \b
    Example:
      anf view 21_validate_0076.ir --colour cost
    """
    if colour is not None and diff is not None:
        raise click.UsageError("give --colour or --diff, not both")
    module, before = read(file), None if diff is None else read(diff)
    with working("preparing", file):
        from ... import reports

        report = reports.view(module, colour=colour, before=before, state=state)
    if as_json:
        show(report, as_json)
        return
    with working("serving", file):
        from ..viewer import make_server

        server = make_server(report, file.name, port)
    address = f"http://{server.host}:{server.port}/"
    click.echo(f"{report}, at {address} (Ctrl-C stops)")
    if not no_browser:
        import webbrowser

        webbrowser.open(address)
    server.serve_forever()
