"""`anf compare`: run two models on the same inputs."""

from pathlib import Path

import click

from .inputs import PATH, json_option, read
from .running import (
    constant_option,
    inputs_option,
    max_steps_option,
    read_constants,
    read_inputs,
    read_weights,
    seed_option,
    weights_option,
)
from .terminal import USAGE, show, working

_TOLERANCE = click.FloatRange(min=0)


@click.command(short_help="Run two models, and compare their results.")
@click.argument("first", metavar="A", type=PATH)
@click.argument("second", metavar="B", type=PATH)
@inputs_option
@weights_option
@constant_option
@seed_option("the inputs that are not given, and the random primitives")
@click.option("--rtol", type=_TOLERANCE, metavar="X", help="1e-4, or 2e-3 for float16.")
@click.option(
    "--atol",
    type=_TOLERANCE,
    metavar="X",
    help="By default 1e-5, or more for large results and float16.",
)
@max_steps_option
@json_option
def compare(
    first: Path,
    second: Path,
    inputs: tuple[str, ...],
    weights: tuple[Path, ...],
    constants: tuple[str, ...],
    seed: int,
    rtol: float | None,
    atol: float | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Run A and B on the same inputs, and show each result's error.

    Either may be an .onnx file. Inputs that are not given are random. Exits with 0 if
    the results agree, 1 if they do not, and 2 if a model cannot be read or run.

    \b
    Example:
      anf compare model.mindir smaller.mindir
      anf compare model.mindir model.onnx --inputs x.npy
    """
    a, b = (
        path if path.suffix.lower() == ".onnx" else read(path, fault=USAGE)
        for path in (first, second)
    )
    with working("comparing with", second, fault=USAGE):
        from ... import reports

        report = reports.compare(
            a,
            b,
            read_inputs(inputs, USAGE),
            weights=read_weights(weights, USAGE),
            constants=read_constants(constants, USAGE),
            seed=seed,
            rtol=rtol,
            atol=atol,
            max_steps=max_steps,
        )
    show(report, as_json)
    click.get_current_context().exit(0 if report.same else 1)
