"""`anf run`: run a program with NumPy."""

from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import PATH, file_argument, passes_option, read
from .terminal import Printed, working

_MAX_WEIGHT_SHOWN = 8
"""A changed weight with more elements is only named, so the results stay in sight."""


def _seed(text: str | int) -> int:
    if not str(text).isdecimal():
        cause = "is not a seed; give a number from 0, or put FILE before --random"
        raise ValueError(f"{text!r} {cause}")
    return int(text)


@click.command(short_help="Run a program with NumPy.")
@file_argument
@click.option(
    "--inputs",
    type=PATH,
    metavar="IN.npz",
    help="The arrays, as arg0, arg1, ... or by parameter name.",
)
@click.option(
    "--random",
    "seed",
    type=_seed,
    is_flag=False,
    flag_value=0,
    metavar="[SEED]",
    help="Make up the inputs that are not given.",
)
@click.option("-o", "--output", type=PATH, metavar="OUT.npz", help="Save the results.")
@passes_option
@click.option(
    "--max-steps",
    type=click.IntRange(min=1),
    metavar="N",
    help="Stop after N calls and primitives.",
)
def run(
    file: Path,
    inputs: Path | None,
    seed: int | None,
    output: Path | None,
    passes: str | None,
    max_steps: int | None,
) -> None:
    """Run a program with NumPy, and print or save its results.

    The results are out0, out1, ..., and each weight that changed: after<i> for arg<i>,
    or under its own name if it came with the model.

    \b
    Example:
      anf run model.mindir --inputs in.npz --output out.npz
      anf run 13_validate.dat --random 7
    """
    module = read(file, passes)
    with working("running", file):
        from ... import evaluator
        from ..arrays import by_position, load_arrays, result_arrays, save_arrays

        given = {} if inputs is None else by_position(load_arrays(inputs), module)
        if seed is not None:
            given = evaluator.random_inputs(module, seed) | given
        result = evaluator.run(module, given, max_steps=max_steps, stream=Printed())
        arrays = result_arrays(result, given)
    if output is not None:
        with working("writing", output):
            save_arrays(arrays, output)
        return
    for index, (name, array) in enumerate(arrays.items()):
        heading = f"{visible(name)}: {array.dtype}{list(array.shape)}"
        if index >= len(result.outputs) and array.size > _MAX_WEIGHT_SHOWN:
            click.echo(f"{heading} changed; --output saves it")
        else:
            gap = "\n" if array.ndim > 1 else " "
            click.echo(f"{heading} ={gap}{array!s}")
