"""The subcommands that answer a question about a program."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import PATH, file_argument, json_option, read
from .terminal import FAULT, USAGE, Failure, show, show_text, working

_PICTURES = ("svg", "png", "pdf", "dot")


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


@click.command(short_help="Show what keeps a node alive.")
@file_argument
@click.argument("node")
@json_option
def why(file: Path, node: str, as_json: bool) -> None:
    """Show the shortest chain of uses that keeps NODE alive, or that it is dead.

    NODE is GRAPH:%N, a debug name, or file.py:LINE.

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


@click.command(short_help="Compare two programs, or the stages in a folder.")
@click.argument("before", metavar="A", type=PATH)
@click.argument("after", metavar="[B]", type=PATH, required=False)
@json_option
def diff(before: Path, after: Path | None, as_json: bool) -> None:
    """List the nodes added, removed and changed from A to B.

    Numbering, graph ids, addresses and debug names are ignored. Given one folder of
    dumps, show what each stage changed. Exits with 0 if nothing differs, 1 if something
    does, and 2 if a file cannot be read.

    \b
    Example:
      anf diff 03_auto_monad_0003.ir 21_validate_0076.ir
      anf diff dumps/
    """
    from ... import reports
    from ..folders import find_stages

    if after is not None:
        modules = read(before, fault=USAGE), read(after, fault=USAGE)
        with working("comparing with", after, fault=USAGE):
            report = reports.diff(*modules)
    elif before.is_file():
        raise click.UsageError("give two files, or one folder of dumps")
    else:
        with working("comparing", before, fault=USAGE):
            paths = find_stages(before)
            report = reports.diff_stages((p.name, read(p, fault=USAGE)) for p in paths)
    show(report, as_json)
    click.get_current_context().exit(0 if report.same else 1)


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


@click.command(short_help="Draw a program, or a part of it.")
@file_argument
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    help="The .svg, .png, .pdf or .dot to write. Without it, dot is printed.",
)
@click.option("--graph", metavar="NAME", help="Draw only this graph.")
@click.option("--around", metavar="NODE", help="Draw only what is near this node.")
@click.option(
    "--nodes",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many nodes --around draws.",
)
def draw(
    file: Path,
    output: Path | None,
    graph: str | None,
    around: str | None,
    nodes: int | None,
) -> None:
    """Draw graphs as boxes, with types on the edges, dead nodes grey and a failure red.

    NODE is GRAPH:%N, a debug name, or file.py:LINE. All but .dot needs Graphviz.

    \b
    Example:
      anf draw 21_validate_0076.ir -o net.svg
      anf draw resnet.mindir --around %120 -o part.png
    """
    format = "dot" if output is None else output.suffix.lower().removeprefix(".")
    if format not in _PICTURES:
        cause = f"{visible(str(output))} must end in .svg, .png, .pdf or .dot"
        raise click.BadParameter(cause, param_hint="--output")
    if nodes is not None and around is None:
        raise click.UsageError("--nodes needs --around")
    module = read(file)
    with working("drawing", file):
        from ... import reports
        from ...printer.files import replacing

        dot = reports.draw(module, graph=graph, around=around, nodes=nodes)
        if output is not None:
            with replacing(output) as stream:
                stream.write(
                    dot.encode() if format == "dot" else reports.render(dot, format)
                )
    if output is None:
        show_text(dot)
