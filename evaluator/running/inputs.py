"""The arguments of a run: checked against the entry's parameters, or made at random."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from ...dialect import types
from ...dialect.faults import Fault, FaultError
from ...dialect.graph import GraphOp
from ...dialect.labels import counted
from ...dialect.module import entry_of, graphs_of
from .. import abstract
from ..abstract import (
    Abstract,
    AbstractList,
    AbstractRef,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
)
from ..abstract.abstraction import declared_arguments, from_type
from ..errors import InputError
from ..messages import parameter_name
from ..values import Array, DType, Environment, Monad, Ref, kind_name, make_scalar
from .mutation import is_written

Inputs: TypeAlias = Sequence[Any] | Mapping[str, Any]

_IMPLIED: dict[Abstract, Any] = {
    abstract.U_MONAD: Monad.U,
    abstract.IO_MONAD: Monad.IO,
    abstract.NONE: None,
    abstract.ENVIRONMENT: Environment(),
}
"""Parameters of these types need no input."""

_RANDOM_SIZE = 2
"""What a random input has where its type leaves a size or a length open."""


class _UnfitError(Exception):
    """Holds what was given instead."""


def find_entry(module: ModuleOp, entry: str | GraphOp | None) -> GraphOp:
    """The graph with this name, or the module's own entry."""
    graph = entry_of(module) if entry is None else entry
    if isinstance(graph, str):
        graphs = graphs_of(module)
        named = (g for g in graphs.values() if g.graph_name == entry)
        graph = graphs.get(graph) or next(named, None)
    if graph is None or graph.is_declaration:
        name = f" named {entry}" if isinstance(entry, str) else ""
        raise FaultError(Fault(f"the module has no graph{name} to run"))
    if graph.capture_count:
        raise FaultError(
            Fault("a graph with free variables cannot be the entry", graph)
        )
    return graph


def bind_inputs(graph: GraphOp, inputs: Inputs) -> list[Any]:
    """A run-time value for each parameter. One that may be written gets a new Ref."""
    if not isinstance(inputs, Mapping):
        inputs = {f"arg{index}": value for index, value in enumerate(inputs)}
    keys = {f"arg{parameter.index}": parameter for parameter in graph.parameters}
    takes = f"the entry has {len(keys)} parameter{'' if len(keys) == 1 else 's'}"
    faults = [
        Fault(f"unexpected input {key}: {takes}", graph)
        for key in inputs
        if key not in keys
    ]
    defaults, arguments = default_inputs(graph), list[Any]()
    first_weight, weights = len(graph.arguments) - len(graph.weights), list[Fault]()
    for (key, parameter), expected in zip(
        keys.items(), declared_arguments(graph), strict=True
    ):
        wanted = _plain(expected) if expected is not abstract.UNKNOWN else "a value"
        if key in inputs or parameter.index in defaults:
            value = inputs[key] if key in inputs else defaults[parameter.index]
            try:
                arguments.append(
                    _as_argument(_fit(value, expected), expected, parameter)
                )
            except _UnfitError as given:
                message = f"input {_label(parameter)} is {given}, expected {wanted}"
                faults.append(Fault(message))
        elif expected in _IMPLIED:
            arguments.append(_IMPLIED[expected])
        else:
            fault = Fault(f"input {_label(parameter)} is missing, expected {wanted}")
            (faults if parameter.index < first_weight else weights).append(fault)
    if weights:
        advice = "give a checkpoint, as in `anf run --weights net.ckpt`"
        note = f"the file has no data for {counted(len(weights), 'weight')}; {advice}"
        faults.append(replace(weights[0], notes=(note,)))
    if faults:
        raise InputError(faults)
    return arguments


def random_inputs(
    module: ModuleOp, seed: int = 0, *, entry: str | GraphOp | None = None
) -> dict[str, Any]:
    """An `arg<i>` for each parameter that the module has no value for.

    Floats are uniform in [0, 1), and integers are 0 or 1, so that they are valid as
    indexes and as variances.
    """
    graph = find_entry(module, entry)
    generator, defaults = np.random.default_rng(seed), default_inputs(graph)
    inputs: dict[str, Any] = {}
    for parameter, expected in zip(
        graph.parameters, declared_arguments(graph), strict=True
    ):
        if parameter.index not in defaults and expected not in _IMPLIED:
            try:
                inputs[f"arg{parameter.index}"] = _random(expected, generator)
            except (_UnfitError, MemoryError, ValueError) as error:
                message = f"cannot make a random {expected} for {_label(parameter)}"
                raise InputError(Fault(message)) from error
    return inputs


def _label(parameter: BlockArgument) -> str:
    key, name = f"arg{parameter.index}", parameter_name(parameter)
    return f"{key} ({name})" if name and name != key else key


def _plain(expected: Abstract) -> Abstract:
    return expected.tensor if isinstance(expected, AbstractRef) else expected


def default_inputs(graph: GraphOp) -> dict[int, Array]:
    """The weights whose data the module holds, by their parameter's index."""
    weights = graph.weights
    first = len(graph.arguments) - len(weights)
    arrays = enumerate((weight.to_numpy() for weight in weights), first)
    return {index: array for index, array in arrays if array is not None}


def _as_argument(value: Any, expected: Abstract, parameter: BlockArgument) -> Any:
    may_change = (
        isinstance(expected, AbstractRef)
        or expected is abstract.UNKNOWN
        or is_written(parameter, operators_only=True)
    )
    if not may_change or not isinstance(value, np.ndarray):
        return value
    key = expected.key if isinstance(expected, AbstractRef) else ""
    return Ref(cast(Array, value), key or parameter_name(parameter))


def _fit(value: Any, expected: Abstract) -> Any:
    if isinstance(expected, AbstractTensor):
        return _array(value, expected.dtype, expected.shape)
    if isinstance(expected, AbstractScalar):
        return make_scalar(_array(value, expected.dtype, ())[()], expected.dtype)
    if isinstance(expected.type, types.DynamicSequenceType):
        expected = _with_length(expected.type, len(_items(value)))
    if not isinstance(expected, AbstractSequence):
        return value
    if len(items := _items(value)) != len(expected.elements):
        raise _UnfitError(f"a sequence of {len(items)}")
    fitted = map(_fit, items, expected.elements)
    return list(fitted) if expected.is_list else tuple(fitted)


def _items(value: Any) -> Sequence[Any]:
    if isinstance(value, tuple | list) or np.ndim(value) > 0:
        return cast(Sequence[Any], value)
    raise _UnfitError(kind_name(value))


def _with_length(type: types.DynamicSequenceType, length: int) -> AbstractSequence:
    kind = AbstractList if type.kind.data == "List" else abstract.AbstractTuple
    return kind((from_type(type.element),) * length)


def _array(value: Any, dtype: DType, shape: tuple[int, ...] | None) -> Array:
    """NumPy data must have the dtype already; Python numbers take it if they fit."""
    try:
        array: Array = np.asarray(value)
        if not isinstance(value, np.ndarray | np.generic):
            exact = dtype.kind not in "biu" or array.dtype.kind in "biu"
            if exact and array.dtype.kind in "biufc":
                array = np.asarray(value, dtype)
    except (ValueError, OverflowError, TypeError) as error:
        raise _UnfitError(f"not an array of {dtype}") from error
    if array.dtype.kind == "V" == dtype.kind and array.itemsize == dtype.itemsize:
        array = array.view(dtype)  # An .npz file has no name for bfloat16.
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder())
    fits = shape is None or (
        len(shape) == array.ndim
        and all(n in (m, -1) for m, n in zip(array.shape, shape, strict=True))
    )
    if not fits or array.dtype != dtype:
        raise _UnfitError(f"{array.dtype} of shape {list(array.shape)}")
    return array


def _random(expected: Abstract, generator: np.random.Generator) -> Any:
    if isinstance(expected.type, types.DynamicSequenceType):
        expected = _with_length(expected.type, _RANDOM_SIZE)
    if isinstance(expected, AbstractSequence):
        return tuple(_random(element, generator) for element in expected.elements)
    if isinstance(expected, AbstractScalar):
        expected = AbstractTensor(expected.dtype, ())
    if not isinstance(expected, AbstractTensor):
        raise _UnfitError
    if expected.shape is None:
        expected = replace(expected, shape=(-1,))
    shape = expected.shape if expected.bounds is None else expected.bounds[1]
    return random_array(expected.dtype, shape or (), generator)


def random_array(
    dtype: DType, shape: Sequence[int], generator: np.random.Generator
) -> Array:
    """As `random_inputs` makes them. A size below 0 is open."""
    sizes = [_RANDOM_SIZE if size < 0 else size for size in shape]
    if dtype.kind in "biu":
        return generator.integers(0, 2, sizes).astype(dtype)
    return generator.random(sizes, np.float32).astype(dtype)
