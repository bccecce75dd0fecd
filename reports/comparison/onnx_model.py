"""An `.onnx` file as one side of `compare`. onnxruntime runs it."""

import os
from collections.abc import Container, Generator, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...dialect import Fault, FaultError
from ...evaluator import InputError
from ...evaluator.running.inputs import random_array
from ...evaluator.values import Array, DType
from ...formats.extras import require
from ...formats.onnx import UPDATED

_DTYPES = {"float": "float32", "double": "float64"}
"""The others have NumPy's names."""


class OnnxNode(NamedTuple):
    name: str
    inputs: list[str]
    outputs: dict[str, Any]
    """The value of each, by its name."""


class OnnxModel:
    def __init__(self, path: Path, weights: Container[str]) -> None:
        """An input that has the name of one of `weights` is taken for that weight."""
        require("onnxruntime", extra="onnx")
        path.open("rb").close()  # For an `OSError` that names the file.
        self._path = path
        self._session = self._open(os.fspath(path))
        self._specs = {spec.name: spec for spec in self._session.get_inputs()}
        self._feeds: dict[str, Array] = {}
        self.keys = {name: name for name in self._specs if name in weights}
        self.own: dict[str, Array] = {}
        self.inputs = [(name, name) for name in self._specs if name not in weights]
        self.outputs: list[str] = [spec.name for spec in self._session.get_outputs()]

    def bakes_in(self, weight: str) -> bool:
        return weight not in self.keys

    def random(self, seed: int) -> dict[str, Any]:
        generator = np.random.default_rng(seed)
        return {
            name: random_array(_dtype(spec), _shape(spec), generator)
            for name, spec in self._specs.items()
        }

    def run(self, arguments: Mapping[str, Any]) -> dict[str, Array]:
        """A Python number takes the dtype of its input."""
        self._feeds = {
            name: np.asarray(x, _dtype(self._specs[name]) if np.isscalar(x) else None)
            for name, x in arguments.items()
        }
        with self._failing():
            arrays = self._session.run(None, self._feeds)
        return {
            _result_name(name, index): np.asarray(array)
            for index, (name, array) in enumerate(
                zip(self.outputs, arrays, strict=True)
            )
        }

    def trace(self) -> Iterator[OnnxNode]:
        """Repeats the last run, and gives each node of the main graph in its order."""
        require("onnx", extra="onnx")
        onnx: Any = import_module("onnx")
        with self._failing():
            model = onnx.load(self._path)
            names = [name for node in model.graph.node for name in node.output if name]
            for name in set(names).difference(self.outputs):
                model.graph.output.add(name=name)
            arrays = self._open(model.SerializeToString()).run(names, self._feeds)
        values = dict(zip(names, arrays, strict=True))
        for node in model.graph.node:
            outputs = {name: values[name] for name in node.output if name}
            yield OnnxNode(node.name or node.op_type, list(node.input), outputs)

    def _open(self, model: str | bytes) -> Any:
        runtime: Any = import_module("onnxruntime")
        options = runtime.SessionOptions()
        options.log_severity_level = 4  # It would print each error as well as raise it.
        with self._failing():
            providers = ["CPUExecutionProvider"]
            return runtime.InferenceSession(model, options, providers=providers)

    @contextmanager
    def _failing(self) -> Generator[None]:
        try:
            yield
        except FaultError:
            raise
        except Exception as error:  # onnxruntime's errors have no other common base.
            message = f"onnxruntime cannot run {self._path}: {error}"
            raise FaultError(Fault(message)) from None


def _result_name(output: str, index: int) -> str:
    return output.removesuffix(UPDATED) if output.endswith(UPDATED) else f"out{index}"


def _shape(spec: Any) -> list[int]:
    return [size if isinstance(size, int) else -1 for size in spec.shape]


def _dtype(spec: Any) -> DType:
    name = spec.type.removeprefix("tensor(").removesuffix(")")
    try:
        return np.dtype(_DTYPES.get(name, name))
    except TypeError:
        raise InputError(Fault(f"NumPy has nothing for an input {spec.type}")) from None
