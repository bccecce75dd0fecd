"""What `run` and `compare` share: the options that give a program its data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from .inputs import PATH
from .terminal import FAULT, working

if TYPE_CHECKING:
    from ...evaluator.values import Array

_Command = TypeVar("_Command", bound=Callable[..., None])

inputs_option = click.option(
    "--inputs",
    multiple=True,
    metavar="FILE",
    help="An .npz with arg0, arg1, ... or parameter names; or, once for each input,"
    " X.npy in order or NAME=X.npy.",
)
weights_option = click.option(
    "--weights",
    type=PATH,
    multiple=True,
    metavar="FILE",
    help="A .ckpt, .safetensors or .npz. A later one overrides an earlier.",
)
constant_option = click.option(
    "--constant",
    "constants",
    multiple=True,
    metavar="NAME=VALUE",
    help="A number or an .npy, for a constant that the dump rounded or left out.",
)
max_steps_option = click.option(
    "--max-steps",
    type=click.IntRange(min=1),
    metavar="N",
    help="Stop after N calls and primitives.",
)


def seed_option(purpose: str) -> Callable[[_Command], _Command]:
    help = f"For {purpose}. By default 0."
    type = click.IntRange(min=0)
    return click.option("--seed", type=type, default=0, metavar="SEED", help=help)


def read_inputs(texts: Iterable[str], fault: int = FAULT) -> dict[str, Array]:
    from ..arrays import load_array, load_arrays

    inputs: dict[str, Array] = {}
    position = 0
    for text in texts:
        name, _, file = text.partition("=")
        if not file or Path(text).exists():
            name, file = "", text
        with working("reading", path := Path(file), fault=fault):
            if name:
                arrays = {name: load_array(path)}
            elif path.suffix.lower() == ".npy":
                arrays, position = {f"arg{position}": load_array(path)}, position + 1
            else:
                arrays = load_arrays(path)
        if twice := arrays.keys() & inputs.keys():
            raise click.UsageError(f"--inputs gives {min(twice)!r} twice")
        inputs |= arrays
    return inputs


def read_weights(paths: Iterable[Path], fault: int = FAULT) -> dict[str, Array]:
    from ..arrays import load_weights

    weights: dict[str, Array] = {}
    for path in paths:
        with working("reading", path, fault=fault):
            weights |= load_weights(path)
    return weights


def read_constants(texts: Iterable[str], fault: int = FAULT) -> dict[str, object]:
    from ..arrays import load_array

    constants: dict[str, object] = {}
    for text in texts:
        name, _, value = text.partition("=")
        if value.lower().endswith(".npy"):
            with working("reading", Path(value), fault=fault):
                constants[name] = load_array(value)
        else:
            constants[name] = _number(value, text)
    return constants


def _number(value: str, option: str) -> float:
    try:
        return int(value) if value.lstrip("-").isdecimal() else float(value)
    except ValueError:
        cause = f"{option!r} is neither NAME=NUMBER nor NAME=FILE.npy"
        raise click.BadParameter(cause, param_hint="--constant") from None
