"""Whether two models compute the same, and where they first do not."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from ..dialect import Fault, FaultError
from ..dialect.dump_constants import float_constants, left_out_constants
from ..dialect.labels import counted
from ..dialect.names import Names
from ..evaluator import InputError
from ..evaluator.running.deviation import Tolerance, deviation
from ..evaluator.running.execution import Execution
from ..evaluator.running.results import is_inexact, non_finite
from ..evaluator.values import Array
from .comparison.departure import find_onnx_parting, find_parting
from .comparison.models import GraphModel, Model, results, shared_data
from .comparison.onnx_model import OnnxModel
from .report import Line, Report, Site

Program: TypeAlias = ModuleOp | os.PathLike[str] | str
"""A module, or the path of an `.onnx` file."""

_USUAL = Tolerance(1e-4, 1e-5)
_COARSE = {"float16": Tolerance(2e-3, 1e-3), "bfloat16": Tolerance(1.6e-2, 1e-2)}


@dataclass(frozen=True)
class OutputError:
    """How far one result of the second model is from the first's."""

    name: str
    """`out<i>`, or the name of a weight that a run changed."""
    within: bool
    first: str | None
    """Its dtype and shape, or None if the first model has no such result."""
    second: str | None
    max_error: float | None = None
    """None where it is no number, as when a NaN is on one side only."""
    mismatches: int = 0
    """How many elements are outside the tolerance."""
    non_finite: int = 0
    """How many elements are inf or NaN in the first model."""
    rtol: float | None = None
    atol: float | None = None

    def __str__(self) -> str:
        if self.first is None or self.second is None:
            side = "first" if self.first else "second"
            return f"{self.name}: only from the {side} model"
        types = (
            self.first
            if self.first == self.second
            else f"{self.first} and {self.second}"
        )
        parts = [f"{self.name}: {types}"]
        if self.max_error is not None:
            parts.append(f"max error {self.max_error:.3g}")
        verdict = (
            "within"
            if self.within
            else f"{counted(self.mismatches, 'element')} outside"
        )
        parts.append(f"{verdict} rtol {self.rtol:g} and atol {self.atol:.2g}")
        if self.non_finite:
            parts.append(f"{self.non_finite:,} inf or NaN")
        return ", ".join(parts)


@dataclass(frozen=True)
class Departure:
    first: Site | None
    """None for a module against an `.onnx`, where only the ONNX node is known."""
    second: Site | None
    relative_error: float | None
    """The greatest difference over the greatest element, if that is a number."""


@dataclass(frozen=True)
class Agreement(Report):
    same: bool
    outputs: tuple[OutputError, ...]
    departure: Departure | None
    """The first pair of nodes whose difference reaches a result, if any was found."""

    def lines(self) -> Iterator[Line]:
        for output in self.outputs:
            yield Line(str(output), "plain" if output.within else "bad")
        if (departure := self.departure) is not None:
            error = departure.relative_error
            size = "" if error is None else f", by {error:.3g} of the greatest element"
            yield Line(f"They first depart{size}, at", "changed")
            sites = departure.first, departure.second
            yield from (Line(f"  {site}") for site in sites if site is not None)
        wrong = sum(not output.within for output in self.outputs)
        results = counted(len(self.outputs), "result")
        verdict = f"{wrong:,} of {results} {'differs' if wrong == 1 else 'differ'}."
        yield Line("The results agree." if self.same else verdict, "strong")


def compare(
    first: Program,
    second: Program,
    inputs: Sequence[Any] | Mapping[str, Any] = (),
    *,
    weights: Mapping[str, Array] | None = None,
    constants: Mapping[str, Any] | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    max_steps: int | None = None,
) -> Agreement:
    """Runs both on the same `inputs`, and on random ones where those are lacking.

    `inputs` are as `evaluator.run` takes them for the first that is a module. `weights`
    replace those of their names in both. The tolerance by default goes by a result's
    dtype and mean magnitude. Raises `FaultError` if either cannot be run.
    """
    a, b = _models((first, second), constants or {}, seed, max_steps)
    if not isinstance(inputs, Mapping):
        inputs = {f"arg{index}": value for index, value in enumerate(inputs)}
    lead, other = (
        (b, a) if isinstance(a, OnnxModel) and isinstance(b, GraphModel) else (a, b)
    )
    data = shared_data(lead, other, inputs, weights or {}, seed)
    olds, news = results(a, b, data)
    outputs = tuple(
        _error(name, olds.get(name), news.get(name), rtol, atol) for name in olds | news
    )
    if not outputs:
        raise FaultError(Fault("neither model gives a result to compare"))
    same = all(output.within for output in outputs)
    coarsest = max(output.rtol or _USUAL.rtol for output in outputs)
    return Agreement(same, outputs, None if same else _departure(a, b, coarsest))


def _models(
    programs: Sequence[Program],
    constants: Mapping[str, Any],
    seed: int,
    max_steps: int | None,
) -> list[Model]:
    """Each module gets those of `constants` that it has."""
    graphs: dict[int, GraphModel] = {}
    for index, module in enumerate(programs):
        if isinstance(module, ModuleOp):
            found = left_out_constants(module) + float_constants(module)
            own = {c.name: constants[c.name] for c in found if c.name in constants}
            graphs[index] = GraphModel(
                Execution(module, (), None, own, seed, max_steps)
            )
    taken = {name for graph in graphs.values() for name in graph.execution.constants}
    if unknown := constants.keys() - taken:
        raise InputError(Fault(f"neither model has a constant {min(unknown)}"))
    weights = {name for graph in graphs.values() for name in graph.keys}
    return [
        graphs[index] if isinstance(p, ModuleOp) else OnnxModel(Path(p), weights)
        for index, p in enumerate(programs)
    ]


def _error(
    name: str,
    old: Array | None,
    new: Array | None,
    rtol: float | None,
    atol: float | None,
) -> OutputError:
    first, second = (
        x if x is None else f"{x.dtype}{list(x.shape)}" for x in (old, new)
    )
    if old is None or new is None:
        return OutputError(name, False, first, second)
    tolerance = _tolerance(old, new, rtol, atol)
    found = deviation(old, new, tolerance)
    return OutputError(
        name,
        not found.mismatches,
        first,
        second,
        _number(found.absolute),
        found.mismatches,
        non_finite(old),
        *tolerance,
    )


def _tolerance(
    old: Array, new: Array, rtol: float | None, atol: float | None
) -> Tolerance:
    """An element near zero is a sum of larger ones, and has their rounding errors."""
    usual = max(_COARSE.get(array.dtype.name, _USUAL) for array in (old, new))
    if atol is None:
        sizes = np.abs(old[np.isfinite(old)]) if is_inexact(old) else np.zeros(0)
        typical = float(sizes.astype(np.float64).mean()) if sizes.size else 0
        atol = max(usual.atol, usual.rtol * typical)
    return Tolerance(usual.rtol if rtol is None else rtol, atol)


def _departure(a: Model, b: Model, rtol: float) -> Departure | None:
    if isinstance(a, OnnxModel):
        site = _onnx_site(b, a, rtol)
        return site and Departure(site, None, None)
    if isinstance(b, OnnxModel):
        site = _onnx_site(a, b, rtol)
        return site and Departure(None, site, None)
    if (parting := find_parting(a.execution, b.execution, rtol)) is None:
        return None
    names = Names()
    first, second = (
        Site.of(op, names, own_code=True) for op in (parting.first, parting.second)
    )
    return Departure(first, second, _number(parting.relative_error))


def _onnx_site(other: Model, model: OnnxModel, rtol: float) -> Site | None:
    """Our exporter names a node `layer/Operator`."""
    if isinstance(other, OnnxModel):
        return None
    name = find_onnx_parting(other.execution, model, rtol)
    layer = name and name.rpartition("/")[0].strip("/").replace("/", ".")
    return Site("onnx", name, layer=layer or None) if name else None


def _number(error: float) -> float | None:
    return error if math.isfinite(error) else None
