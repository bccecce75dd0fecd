"""Finds out whether a run's results hang on digits that the dump did not print.

The run is repeated, silently, with its floats moved by half a last digit. The dump
would read the same, so if the results then differ, it does not determine them.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from xdsl.ir import Attribute

from ...dialect.applications import ApplyOp
from ...dialect.dump_constants import DumpConstant, float_constants, listed
from ...dialect.faults import Fault, FaultError
from ...dialect.rounding import looks_rounded
from ..values import Array, is_tensor, read
from .constants import moved
from .deviation import Tolerance, deviation
from .execution import Execution
from .inputs import bind_inputs, find_entry
from .results import RunResult, non_finite

_TOLERANCE = Tolerance(rtol=1e-4, atol=1e-5)
_NOISE_MARGIN = 10

_SUPPLY = "give the true values, as in `anf run --constant {}=VALUE`"

_INDEX_BITS = 3
"""Floats that are fewer than 2^3 apart in the module get to move in opposite ways."""


def check_rounding(execution: Execution, result: RunResult) -> None:
    """Raises `FaultError`, naming the constants, if `result` cannot be trusted."""
    floats = _open_floats(execution)
    if rounded := [found for found in floats if looks_rounded(found.value)]:
        values = {c: moved(c.value, outwards=True, only_rounded=True) for c in rounded}
        other = _try(execution, values, result)
        if other is None or not _agree(execution, result, other):
            message = "the results depend on digits that the dump has rounded away"
            raise FaultError(_fault(message, rounded))
    if fault := blame_rounding(execution, result):
        raise FaultError(fault)


def blame_rounding(execution: Execution, result: RunResult) -> Fault | None:
    """The fault, if `result` holds an inf or a NaN that unprinted digits could avoid.

    A clamp to 1 - 1e-7 prints as a clamp to 1, so here any float may be rounded.
    """
    before = _count_non_finite(result)
    floats = _open_floats(execution) if before else []
    floats = [constant for constant in floats if not _is_exponent(constant)]

    def cures(values: dict[DumpConstant, Attribute]) -> bool:
        other = _try(execution, values, result)
        return other is not None and _count_non_finite(other) < before

    for values in _moves(floats):
        if cures(values):
            # Halve the suspects for as long as one half is enough.
            while half := next(filter(cures, _halves(values)), None):
                values = half
            message = (
                "the results hold inf or NaN, but are finite if floats that the dump"
                " prints to six digits differ in the seventh"
            )
            return _fault(message, list(values))
    return None


def _open_floats(execution: Execution) -> list[DumpConstant]:
    found = float_constants(execution.module)
    return [constant for constant in found if constant.name not in execution.constants]


def _is_exponent(constant: DumpConstant) -> bool:
    """A whole exponent must stay whole, or each negative base gives a NaN."""
    user = constant.user
    is_power = isinstance(user, ApplyOp) and user.primitive.prim_name.startswith("Pow")
    return is_power and constant.key == 1


def _moves(floats: list[DumpConstant]) -> Iterator[dict[DumpConstant, Attribute]]:
    """All one way, then some against the others: `1 - min(p, 1)` needs the latter."""
    indexes = range(len(floats))
    patterns = [tuple(False for _ in indexes)]
    patterns += [
        tuple(bool(i >> bit & 1) for i in indexes) for bit in range(_INDEX_BITS)
    ]
    patterns += [tuple(not way for way in pattern) for pattern in patterns]
    for pattern in dict.fromkeys(patterns) if floats else ():
        yield {
            constant: moved(constant.value, outwards=way, only_rounded=False)
            for constant, way in zip(floats, pattern, strict=True)
        }


def _halves(
    values: dict[DumpConstant, Attribute],
) -> list[dict[DumpConstant, Attribute]]:
    items, middle = list(values.items()), len(values) // 2
    return [dict(items[:middle]), dict(items[middle:])] if middle else []


def _try(
    execution: Execution, values: dict[DumpConstant, Attribute], first: RunResult
) -> RunResult | None:
    """None if it fails, or goes on far longer than the `first` run."""
    try:
        return execution.silently(values, max_steps=2 * first.steps + 10_000)
    except FaultError:
        return None


def _agree(execution: Execution, first: RunResult, other: RunResult) -> bool:
    if len(first.outputs) != len(other.outputs):
        return False
    if any(map(_error, first.outputs, other.outputs)):
        return False
    error = _weights_error(execution, first, other)
    return not error or error <= _NOISE_MARGIN * _noise(execution, first)


def _noise(execution: Execution, first: RunResult) -> float:
    """How far the new weights move if only the last bit of each input does.

    Adam divides by a gradient's size, so where one is nothing but rounding noise, any
    change at all moves that weight by a whole step. The dump's digits are not to blame.
    """
    graph = find_entry(execution.module, execution.entry)
    values = map(read, bind_inputs(graph, execution.inputs))
    nudged = replace(execution, inputs=[_nudged(value) for value in values])
    control = _try(nudged, {}, first)
    noise = 0 if control is None else _weights_error(execution, first, control)
    return noise if math.isfinite(noise) else 0


def _nudged(value: object) -> object:
    if is_tensor(value) and value.dtype.kind == "f":
        return np.asarray(np.nextafter(value, np.zeros_like(value)))
    return value


def _weights_error(execution: Execution, a: RunResult, b: RunResult) -> float:
    olds, news = ({w.index: w.value for w in result.changed} for result in (a, b))
    given = bind_inputs(find_entry(execution.module, execution.entry), execution.inputs)
    before: dict[int, Array] = {index: given[index].value for index in olds | news}
    return max(
        map(_error, (before | olds).values(), (before | news).values()), default=0
    )


def _error(x: Array, y: Array) -> float:
    """Their greatest difference, or 0 if they are within the tolerance."""
    found = deviation(x, y, _TOLERANCE)
    return found.absolute if found.mismatches else 0


def _count_non_finite(result: RunResult) -> int:
    return sum(map(non_finite, result.arrays))


def _fault(message: str, constants: list[DumpConstant]) -> Fault:
    return Fault(message, notes=(*listed(constants), _SUPPLY.format(constants[0].name)))
