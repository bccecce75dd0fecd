"""The subcommands that run or rewrite a program."""

from pathlib import Path

import click

from ...printer.visible import visible
from .inputs import PATH, file_argument, passes_option, read
from .terminal import Printed, show_text, working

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


@click.command(short_help="Apply passes to a program, or convert it.")
@file_argument
@passes_option
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT",
    help="The file to write: .dat, .ir, .mindir or .mlir.",
)
@click.option(
    "-t",
    "--to",
    type=click.Choice(["dat", "ir", "mlir"]),
    help="What to print without -o. By default FILE's format, or mlir.",
)
@click.option(
    "--external-data/--no-external-data",
    default=None,
    help="Whether a .mindir's weights go in a file beside it.",
)
def opt(
    file: Path,
    passes: str | None,
    output: Path | None,
    to: str | None,
    external_data: bool | None,
) -> None:
    """Apply passes to a program, and print it or write it in any format.

    \b
    Example:
      anf opt model.mindir -p anf-dce -o smaller.mindir
      anf opt 13_validate.dat --to mlir
    """
    from ..files import format_of, save, to_text

    if output is not None and format_of(output) is None:
        cause = f"{visible(str(output))} must end in .dat, .ir, .mindir or .mlir"
        raise click.BadParameter(cause, param_hint="--output")
    if output is not None and to not in (None, format_of(output)):
        raise click.UsageError("--to contradicts the extension of --output")
    own = format_of(file)
    to = (
        format_of(output) if output else to or (own if own in ("dat", "ir") else "mlir")
    )
    module = read(file, passes, lower=to != "mlir")
    with working("writing", file):
        if output is not None:
            return save(module, output, external_data=external_data)
        text = to_text(module, to or "mlir", locations=False)
    show_text(text)
