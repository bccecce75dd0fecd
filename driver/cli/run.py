"""`anf run`: run a program with NumPy."""

from __future__ import annotations

from collections.abc import Container, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .inputs import PATH, file_argument, json_option, passes_option, read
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
from .terminal import FAULT, Printed, show, working

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp
    from xdsl.ir import Operation

    from ...evaluator import RunResult
    from ...evaluator.running.execution import RunOptions


def _seed(text: str | int) -> int:
    if not str(text).isdecimal():
        cause = "is not a seed; give a number from 0, or put FILE before --random"
        raise ValueError(f"{text!r} {cause}")
    return int(text)


def _npz(_context: object, _option: object, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() != ".npz":
        raise click.BadParameter("the results are an archive, so it must end in .npz")
    return path


@click.command(short_help="Run a program with NumPy, or find its first NaN.")
@file_argument
@inputs_option
@weights_option
@constant_option
@click.option(
    "--random",
    type=_seed,
    is_flag=False,
    flag_value=0,
    metavar="[SEED]",
    help="Make up the inputs that are not given.",
)
@seed_option("Dropout and the random primitives")
@click.option("--entry", metavar="NAME", help="The graph or function to run.")
@click.option("--first-nan", is_flag=True, help="Show where a NaN or an inf arises.")
@click.option(
    "--keep",
    multiple=True,
    metavar="NODE",
    help="Give this node's value too: GRAPH:%N, a name, file.py:LINE or a layer.",
)
@click.option(
    "-o",
    "--output",
    type=PATH,
    metavar="OUT.npz",
    callback=_npz,
    help="Save the results.",
)
@passes_option
@max_steps_option
@json_option
def run(
    file: Path,
    inputs: tuple[str, ...],
    weights: tuple[Path, ...],
    constants: tuple[str, ...],
    random: int | None,
    seed: int,
    entry: str | None,
    first_nan: bool,
    keep: tuple[str, ...],
    output: Path | None,
    passes: str | None,
    max_steps: int | None,
    as_json: bool,
) -> None:
    """Run a program with NumPy, and print or save its results.

    The results are out0, out1, ..., and each weight that changed, under its name, or as
    after<i> if it was given as arg<i>. With --first-nan, exits with 1 if there is one.

    \b
    Example:
      anf run model.mindir --inputs in.npz --output out.npz
      anf run 21_validate_0076.ir --inputs x.npy --weights net.ckpt --first-nan
      anf run 13_validate.dat --random 7
    """
    if first_nan and (output or keep):
        raise click.UsageError("--first-nan gives no results to --output or --keep")
    module = read(file, passes, entry=entry)
    given, checkpoint = read_inputs(inputs), read_weights(weights)
    options: RunOptions = {
        "constants": read_constants(constants),
        "seed": seed,
        "max_steps": max_steps,
    }
    with working("running", file):
        from ... import evaluator
        from ..arrays import by_position

        given = by_position(given, module)
        made_up = {} if random is None else evaluator.random_inputs(module, random)
        loaded = evaluator.weight_inputs(module, checkpoint) if weights else {}
        arguments, stream = made_up | loaded | given, Printed(err=as_json)
    if first_nan:
        with working("tracing", file):
            from ... import reports

            report = reports.first_nan(module, arguments, stream=stream, **options)
        show(report, as_json)
        click.get_current_context().exit(FAULT if report.found else 0)
    with working("running", file):
        nodes = _selected(module, keep)
        result = evaluator.run(module, arguments, keep=nodes, stream=stream, **options)
    by_number = given.keys() | (made_up.keys() - loaded.keys())
    _hand_over(result, by_number, output, as_json)


def _selected(module: ModuleOp, names: Sequence[str]) -> list[Operation]:
    if not names:
        return []
    from ...dialect import PrimitiveOp, TupleGetItemOp
    from ...transforms.analysis.selection import SelectionError, find_results

    nodes: list[Operation] = []
    for name in names:
        places = find_results(module, name)
        if not (
            found := [p for p in places if isinstance(p, PrimitiveOp | TupleGetItemOp)]
        ):
            raise SelectionError(
                f"'{name}' is no primitive, so it has no value to keep"
            )
        nodes += found
    return nodes


def _hand_over(
    result: RunResult, by_number: Container[str], output: Path | None, as_json: bool
) -> None:
    from ..arrays import kept_arrays, result_arrays, save_arrays

    arrays = result_arrays(result, by_number)
    changed = list(arrays)[len(result.outputs) :]
    arrays |= kept_arrays(result)
    if output is not None:
        with working("writing", output):
            save_arrays(arrays, output)
    if output is None or as_json:
        from ...reports.results import Results

        show(Results(arrays, changed, result.drew_random), as_json)
