"""The two sides of `compare`, and how one set of inputs reaches both."""

import os
from collections.abc import Container, Generator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ...dialect import Fault, FaultError
from ...dialect.types import is_monad
from ...dialect.weights import frozen_names
from ...evaluator import InputError, random_inputs
from ...evaluator.messages import parameter_name
from ...evaluator.running.execution import Execution
from ...evaluator.running.inputs import default_inputs, find_entry, random_array
from ...evaluator.running.rounding import check_rounding
from ...evaluator.running.weights import weights_of
from ...evaluator.values import Array
from ...formats.extras import require

_ONNX_DTYPES = {"float": "float32", "double": "float64"}
"""The others have NumPy's names."""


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
        parameters, held = weights_of(entry), default_inputs(entry)
        weights, self._frozen = (
            set(parameters.values()),
            set(frozen_names(execution.module)),
        )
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

    def run(self, data: Data) -> dict[str, Array]:
        self.execution = replace(self.execution, inputs=_arguments(self, data))
        result = self.execution.once(stream=StringIO())
        check_rounding(self.execution, result)
        arrays = {f"out{index}": array for index, array in enumerate(result.outputs)}
        return arrays | {weight.key: weight.value for weight in result.changed}


class OnnxModel:
    """An `.onnx` file, which onnxruntime runs."""

    def __init__(self, path: Path, weights: Container[str]) -> None:
        """An input that has the name of one of `weights` is taken for that weight."""
        require("onnxruntime", extra="onnx")
        runtime: Any = import_module("onnxruntime")
        path.open("rb").close()  # For an `OSError` that names the file.
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        self._path = path
        with self._failing():
            self._session = runtime.InferenceSession(
                os.fspath(path), options, providers=["CPUExecutionProvider"]
            )
        self._specs = {spec.name: spec for spec in self._session.get_inputs()}
        self.keys = {name: name for name in self._specs if name in weights}
        self.own: dict[str, Array] = {}
        self.inputs = [(name, name) for name in self._specs if name not in weights]

    def bakes_in(self, weight: str) -> bool:
        return weight not in self.keys

    def random(self, seed: int) -> dict[str, Any]:
        generator = np.random.default_rng(seed)
        return {
            name: random_array(
                _dtype(spec),
                [n if isinstance(n, int) else -1 for n in spec.shape],
                generator,
            )
            for name, spec in self._specs.items()
        }

    def run(self, data: Data) -> dict[str, Array]:
        feeds = {
            name: np.asarray(value) for name, value in _arguments(self, data).items()
        }
        with self._failing():
            arrays = self._session.run(None, feeds)
        return {f"out{index}": np.asarray(array) for index, array in enumerate(arrays)}

    @contextmanager
    def _failing(self) -> Generator[None]:
        try:
            yield
        except Exception as error:  # onnxruntime's errors have no other common base.
            message = f"onnxruntime cannot run {self._path}: {error}"
            raise FaultError(Fault(message)) from None


Model: TypeAlias = GraphModel | OnnxModel


def _dtype(spec: Any) -> np.dtype[Any]:
    name = spec.type.removeprefix("tensor(").removesuffix(")")
    try:
        return np.dtype(_ONNX_DTYPES.get(name, name))
    except TypeError:
        raise InputError(Fault(f"cannot make a random {spec.type}")) from None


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
