"""The two sides of `compare`, and how one set of inputs reaches both."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from io import StringIO
from typing import Any, TypeAlias

import numpy as np

from ...dialect import Fault
from ...dialect.types import is_monad
from ...dialect.weights import frozen_names
from ...evaluator import InputError, random_inputs
from ...evaluator.messages import parameter_name
from ...evaluator.running.execution import Execution
from ...evaluator.running.inputs import default_inputs, find_entry
from ...evaluator.running.rounding import check_rounding
from ...evaluator.running.weights import weight_parameters
from ...evaluator.values import Array
from .onnx_model import OnnxModel


@dataclass
class Data:
    """What both sides are run on."""

    inputs: dict[int, Any] = field(default_factory=dict[int, Any])
    """By their place among the parameters that are no weights."""
    weights: dict[str, Any] = field(default_factory=dict[str, Any])
    """These replace a model's own."""
    spare: dict[str, Any] = field(default_factory=dict[str, Any])
    """Weights for a side that has no data of its own."""


class GraphModel:
    """A module, which the interpreter runs."""

    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        entry = find_entry(execution.module, None)
        parameters, held = weight_parameters(entry), default_inputs(entry)
        weights = set(parameters.values())
        self._frozen = set(frozen_names(execution.module))
        # A folded weight keeps its name, but not the value that others mean by it.
        parameters = {n: p for n, p in parameters.items() if n not in self._frozen}
        self.keys = {name: f"arg{p.index}" for name, p in parameters.items()}
        self.own = {
            name: held[p.index] for name, p in parameters.items() if p.index in held
        }
        self.inputs = [
            (f"arg{p.index}", parameter_name(p))
            for p in entry.parameters
            if p not in weights and p.index not in held and not is_monad(p.type)
        ]
        """The key and the name of each parameter that is no weight."""

    def bakes_in(self, weight: str) -> bool:
        return weight in self._frozen

    def random(self, seed: int) -> dict[str, Any]:
        return random_inputs(self.execution.module, seed)

    def run(self, arguments: Mapping[str, Any]) -> dict[str, Array]:
        self.execution = replace(self.execution, inputs=arguments)
        result = self.execution.once(stream=StringIO())
        check_rounding(self.execution, result)
        arrays = {f"out{index}": array for index, array in enumerate(result.outputs)}
        return arrays | {weight.key: weight.value for weight in result.changed}


Model: TypeAlias = GraphModel | OnnxModel


def results(a: Model, b: Model, data: Data) -> list[dict[str, Array]]:
    """A weight that only one of them changes is given unchanged for the other."""
    given = _arguments(a, data), _arguments(b, data)
    found = a.run(given[0]), b.run(given[1])
    changed = found[0] | found[1]
    return [
        arrays
        | {
            name: np.asarray(arguments[model.keys[name]])
            for name in changed
            if name not in arrays and name in model.keys
        }
        for model, arguments, arrays in zip((a, b), given, found, strict=True)
    ]


def _arguments(model: Model, data: Data) -> dict[str, Any]:
    weights = data.spare | model.own | data.weights
    arguments = {
        key: weights[name] for name, key in model.keys.items() if name in weights
    }
    return arguments | {model.inputs[i][0]: value for i, value in data.inputs.items()}


def shared_data(
    lead: Model,
    other: Model,
    given: Mapping[str, Any],
    checkpoint: Mapping[str, Array],
    seed: int,
) -> Data:
    """`given` is in the terms of `lead`. What nothing gives is made up from `seed`."""
    if len(lead.inputs) != len(other.inputs):
        counts = f"{len(lead.inputs)} and {len(other.inputs)}"
        raise InputError(
            Fault(f"the models take different numbers of inputs: {counts}")
        )
    data = Data(weights=dict(checkpoint), spare=other.own | lead.own)
    if checkpoint and not checkpoint.keys() & (lead.keys | other.keys):
        raise InputError(Fault("the checkpoint holds no weight of either model"))
    places = {f"arg{index}": index for index in range(len(lead.inputs))}
    places |= {k: index for index, keys in enumerate(lead.inputs) for k in keys}
    weights = {key: name for name, key in lead.keys.items()}
    for key, value in given.items():
        if key in weights or key in lead.keys:
            data.weights[weights.get(key, key)] = value
        elif key in places:
            data.inputs[places[key]] = value
        else:
            raise InputError(Fault(f"unexpected input {key}"))
    _make_up(data, lead, other, seed)
    _make_up(data, other, lead, seed)
    return data


def _make_up(data: Data, model: Model, other: Model, seed: int) -> None:
    lacking = [name for name in model.keys if name not in data.spare | data.weights]
    if baked := [name for name in lacking if other.bakes_in(name)]:
        cause = f"one model has no data for {baked[0]}, and the other has it built in"
        raise InputError(Fault(f"{cause}; give a checkpoint"))
    if lacking or len(data.inputs) < len(model.inputs):
        made = model.random(seed)
        data.spare |= {name: made[model.keys[name]] for name in lacking}
        keys = (key for key, _ in model.inputs)
        data.inputs = {
            i: made[key] for i, key in enumerate(keys) if key in made
        } | data.inputs
