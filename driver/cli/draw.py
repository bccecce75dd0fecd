"""`anf draw`: draw a program, or a part of it."""

from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import PATH, file_argument, read
from .terminal import show_text, working

_PICTURES = ("svg", "png", "pdf", "dot")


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
@click.option("--around", metavar="NODE", help="Draw only what is near these nodes.")
@click.option(
    "--nodes",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many nodes --around draws.",
)
@click.option(
    "--depth",
    type=click.IntRange(min=1),
    metavar="N",
    help="Fold each layer of this depth into one box; 1 shows the top layers.",
)
def draw(
    file: Path,
    output: Path | None,
    graph: str | None,
    around: str | None,
    nodes: int | None,
    depth: int | None,
) -> None:
    """Draw graphs as boxes, with types on the edges, dead nodes grey and a failure red.

    NODE is GRAPH:%N, a debug name, file.py:LINE or a layer, and may fit many nodes. All
    but .dot needs Graphviz.

    \b
    Example:
      anf draw 21_validate_0076.ir --depth 2 -o net.svg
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

        dot = reports.draw(module, graph=graph, around=around, nodes=nodes, depth=depth)
        if output is not None:
            with replacing(output) as stream:
                stream.write(
                    dot.encode() if format == "dot" else reports.render(dot, format)
                )
    if output is None:
        show_text(dot)
