"""MindSpore runs and exports small programs. Our kernels and rules must agree."""

import ast
from pathlib import Path

import numpy as np
import pytest

from support.comparing import assert_same, interpret
from support.real_mindspore import export_program, run_model
from xdsl_anf.dialect import PrimitiveOp, entry_of
from xdsl_anf.evaluator import AbstractTensor, evaluate, from_type
from xdsl_anf.evaluator.abstract.lattice import leaves
from xdsl_anf.evaluator.inference.evaluators import to_abstract
from xdsl_anf.reader.mindir import read_mindir

RANDOM = np.random.default_rng(0)
INPUTS = {
    "x": RANDOM.standard_normal((2, 3, 4, 5), "float32"),
    "y": RANDOM.standard_normal((2, 4, 7, 6), "float32"),
    "a": RANDOM.standard_normal((3, 4), "float32"),
    "b": RANDOM.standard_normal((3, 4), "float32"),
    "v": RANDOM.standard_normal(4, "float32"),
    "p": RANDOM.uniform(0.1, 0.9, (3, 4)).astype("float32"),
    "h": RANDOM.standard_normal((3, 4)).astype("float16"),
    "k": np.array([[1, 3, 3, 0], [2, 2, 2, 2], [0, 5, 1, 5]], "float32"),  # ties
    "t": np.array([3, -3, 6, 0, 0.5, -0.5, 1.5, 1], "float32"),  # kinks
    "s": np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan, 2.5], "float32"),
    "e": np.zeros((0, 3), "float32"),
    "o": np.array(1.5, "float32"),
    "i": np.array([2, 0, 2], "int64"),
    "n": np.array([7, -7, 7, -7, 0, 1, -1, 2], "int32"),
    "m": np.array([2, 2, -2, -2, 3, -3, -1, 5], "int32"),
    "u": np.array([200, 3, 255, 0, 17, 128, 1, 9], "uint8"),
    "q": np.array([1, 0, 1, 1, 0, 0, 1, 0], "bool"),
    "c": RANDOM.standard_normal((2, 3, 4), "float32"),
    "z": RANDOM.standard_normal((1, 2, 3, 4, 5), "float32"),
    "w": np.array([[2, -1, 0.5], [3, 1, -2], [0.25, 4, 1]], "float32"),  # invertible
    "d": np.array([[4, 1, 0.5], [1, 3, -1], [0.5, -1, 5]], "float32"),  # definite
    "g": RANDOM.standard_normal((3, 8), "float32").view("complex64"),
    "r": np.array([[0, 0.5, 1, 4, 5], [1, -2, 1.5, 7.5, 3]], "float32"),  # regions
}

# MindSpore compiles from source text, so each program needs a file.
SOURCE = """
import mindspore as ms
import mindspore.mint.nn.functional as F
import mindspore.numpy as mnp
import mindspore.scipy as msp
import numpy as np
from mindspore import Tensor, mint, nn, ops
from mindspore.ops.operations import _grad_ops as gradients

def assigned(x, index, value):
    x = x * 1
    x[index] = value
    return x

def changed_in_place(x, y):
    x = x * 1
    x += y
    x *= 2
    x[0] += 1
    return x

def total(value):
    if isinstance(value, (tuple, list)):
        return sum([total(element) for element in value])
    if value.dtype == ms.complex64:
        value = ops.real(value) + 2 * ops.imag(value)
    return ops.sin(value.float()).sum()

class Program(nn.Cell):
    def __init__(self):
        super().__init__()
        {setup}

    def results(self, {names}):
        return {results}

    def loss(self, {names}):
        return total(self.results({names}))

    def construct(self, {names}):
        return {returned}

def program():
    ms.set_seed(0)
    return Program(), list(np.load({inputs!r}).values())
"""
WEIGHTS = (
    "self.w = ms.Parameter(ms.Tensor([[1.0, -2, 3, 0.5]] * 3)); weights = [self.w]"
)


def programs():
    table = Path(__file__).with_name("kernel_programs.txt").read_text(encoding="utf-8")
    for section in table.split("\n[")[1:]:
        kind, *lines = section.strip().splitlines()
        yield from ((kind.rstrip("]"), line) for line in lines)


def write_program(kind, line, folder):
    setup, results = "pass", line
    if kind == "cell":
        layer, operands = line.split(" | ")
        setup, results = f"self.layer = nn.{layer}", f"self.layer({operands})"
    elif kind == "optimiser":
        setup = f"{WEIGHTS}; self.step = nn.{line}"
        results = "self.step((a,)), self.step((b,)), self.step((p,)), self.w * 1"
    used = {getattr(node, "id", None) for node in ast.walk(ast.parse(results))}
    inputs = {name: array for name, array in INPUTS.items() if name in used}
    names = ", ".join(inputs)
    floats = tuple(i for i, x in enumerate(inputs.values()) if x.dtype.kind == "f")
    returned = f"self.results({names})"
    if kind in ("gradient", "dynamic gradient", "cell"):
        weights = "self.weights" if kind == "cell" else None
        setup += "; self.weights = ms.ParameterTuple(self.trainable_params())"
        returned += f", ms.grad(self.loss, {floats or None}, {weights})({names})"
    np.savez(folder / "inputs.npz", **inputs)
    parts = {"setup": setup, "names": names, "results": results, "returned": returned}
    source = folder / "kernel_program.py"
    source.write_text(SOURCE.format(**parts, inputs=str(folder / "inputs.npz")))
    return source, list(inputs.values())


def stored_weights(module):
    entry = entry_of(module)
    defaults = [default.to_numpy() for default in entry.defaults or ()]
    weights = entry.parameters[len(entry.parameters) - len(defaults) :]
    return {p.type.key.data: x for p, x in zip(weights, defaults, strict=True)}


def tensor_types(abstract):
    found = (x for x in leaves(abstract) if isinstance(x, AbstractTensor))
    return [(x.dtype, x.shape) for x in found]


@pytest.mark.parametrize(("kind", "line"), list(programs()), ids=lambda text: text[:40])
def test_program(kind, line, tmp_path):
    source, inputs = write_program(kind, line, tmp_path)
    export_program(source, "program", tmp_path, dynamic="dynamic" in kind)
    module = read_mindir(tmp_path / "model.mindir")
    ours, theirs = (
        interpret(module, inputs),
        run_model(tmp_path / "model.mindir", inputs),
    )
    ours.weights = stored_weights(module) | ours.weights
    assert_same(ours, theirs)
    if "dynamic" in kind:
        # Of sizes that are not known, either side may infer more than the other.
        return
    for op in module.walk():
        if isinstance(op, PrimitiveOp):
            inferred = evaluate(op.prim, [to_abstract(x) for x in op.inputs]).abstract
            declared = from_type(op.result.type)
            assert tensor_types(inferred) == tensor_types(declared), op.prim.prim_name
