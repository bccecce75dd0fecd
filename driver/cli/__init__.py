"""The `anf` command. Each subcommand imports what it needs only when it is run."""

import gc

import click

from .check import check
from .compare import compare
from .cost import cost
from .dead import dead
from .diff import diff
from .draw import draw
from .explain import explain
from .find import find
from .opt import opt
from .run import run
from .stats import stats
from .terminal import QuietGroup, prepare_streams
from .view import view
from .why import why


@click.group(
    cls=QuietGroup,
    commands=[
        explain,
        check,
        dead,
        why,
        diff,
        compare,
        stats,
        cost,
        find,
        view,
        draw,
        run,
        opt,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 88},
)
@click.version_option(package_name="xdsl-anf", message="%(package)s %(version)s")
def anf() -> None:
    """Explain, run, optimise and convert MindSpore graphs, and JAX or PyTorch exports.

    FILE is a .dat or .ir dump, an analyze_fail file, a .mindir model or MLIR text.
    MindSpore itself is not needed.

    \b
    Example:
      anf explain rank_0/om/analyze_fail.ir
      anf opt model.mindir -o model.onnx
    """


def main() -> None:
    prepare_streams()
    # What is imported and read stays to the end, so collecting it is time lost.
    gc.set_threshold(200_000)
    try:
        anf(prog_name="anf")
    finally:
        gc.freeze()
