"""A checkpoint's arrays as the inputs of a run."""

import logging
from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument

from ...dialect.faults import Fault
from ...dialect.graph import GraphOp
from ...dialect.types import RefType
from ...dialect.weights import frozen_names, weight_name
from ..errors import InputError
from ..messages import parameter_name
from ..values import Array
from .inputs import default_inputs, find_entry

_log = logging.getLogger(__name__)

_MAX_NAMED = 3


def weight_parameters(graph: GraphOp) -> dict[str, BlockArgument]:
    """The parameters that are weights, under the names that a checkpoint has."""
    first = len(graph.arguments) - len(graph.weights)
    return {
        weight_name(parameter) or parameter_name(parameter): parameter
        for parameter in graph.parameters
        if parameter.index >= first or isinstance(parameter.type, RefType)
    }


def weight_inputs(
    module: ModuleOp,
    checkpoint: Mapping[str, Array],
    *,
    entry: str | GraphOp | None = None,
) -> dict[str, Array]:
    """An `arg<i>` for each weight that `checkpoint` names. It may hold others too.

    Raises `InputError` if it names none, or one that a pass has folded away.
    """
    if folded := [name for name in frozen_names(module) if name in checkpoint]:
        cause = "folded into this model's constants, where no checkpoint can reach"
        advice = "load the checkpoint into the model as it was before it was frozen"
        raise InputError(Fault(f"{_some(folded)}: {cause}", notes=(advice,)))
    graph = find_entry(module, entry)
    weights, held = weight_parameters(graph), default_inputs(graph)
    inputs = {
        f"arg{parameter.index}": checkpoint[name]
        for name, parameter in weights.items()
        if name in checkpoint
    }
    if not inputs:
        notes = f"it has {_some([*checkpoint])}", f"the model has {_some([*weights])}"
        message = "the checkpoint holds none of the model's weights"
        raise InputError(Fault(message, notes=notes))
    if own := [
        name
        for name, parameter in weights.items()
        if name not in checkpoint and parameter.index in held
    ]:
        _log.warning("the checkpoint lacks %s; the model's own are used", _some(own))
    return inputs


def _some(names: list[str]) -> str:
    more = len(names) - _MAX_NAMED
    shown = ", ".join(names[:_MAX_NAMED]) or "none"
    return f"{shown} and {more:,} more" if more > 0 else shown
