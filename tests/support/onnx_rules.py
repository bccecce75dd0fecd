"""Holds the export of one primitive to what its kernel gives."""

import os
from dataclasses import dataclass, field

import ml_dtypes
import numpy as np
import pytest

from support.mlir import parse
from support.onnx_models import export, run_onnx
from xdsl_anf.dialect import FaultError, entry_of
from xdsl_anf.evaluator import AbstractRef, run
from xdsl_anf.evaluator.abstract import AbstractTuple
from xdsl_anf.evaluator.abstract.abstraction import from_type
from xdsl_anf.evaluator.errors import PrimitiveError
from xdsl_anf.formats.onnx import OPSETS
from xdsl_anf.transforms.builder import Builder, dtype_of, tensor_of

IS_THOROUGH = bool(os.environ.get("ANF_WHOLE_SUITE"))
"""`make test-onnx` sets it, to try every dtype, more opsets and unknown sizes."""

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)


@dataclass
class Fixed:
    """An array that is a constant. Any other array is an input of the model."""

    array: np.ndarray


@dataclass
class Variable:
    """An input that is a Ref."""

    array: np.ndarray


def floats(*shape, dtype="float32"):
    random = np.random.default_rng([len(shape), *shape])
    return np.asarray(random.standard_normal(shape)).astype(dtype)


@dataclass
class Case:
    name: str
    operands: tuple
    options: dict = field(default_factory=dict)

    def inputs(self):
        pending = list(self.operands)
        while pending:
            if isinstance(operand := pending.pop(0), list):
                pending[:0] = operand
            elif isinstance(operand, np.ndarray | Variable):
                yield operand

    def module(self, open_sizes=0):
        """With so many leading sizes of the first input left unknown."""
        types = [_type(x, 0 if i else open_sizes) for i, x in enumerate(self.inputs())]
        parameters = ", ".join(f"%x{i}: {type}" for i, type in enumerate(types))
        module = parse(
            f"""builtin.module attributes {{anf.version = "2.x"}} {{
              anf.graph @main({parameters}) {{
                %none = anf.constant 0
                anf.return %none
            }} }}"""
        )
        graph = entry_of(module)
        end, arguments = graph.return_op, iter(graph.arguments)
        b = Builder.before(end)

        def given(operand):
            if isinstance(operand, list):
                return tuple(map(given, operand))
            if isinstance(operand, np.ndarray | Variable):
                return next(arguments)
            return operand.array if isinstance(operand, Fixed) else operand

        result = b.apply(self.name, *map(given, self.operands), **self.options)
        is_tuple = isinstance(from_type(result.type), AbstractTuple)
        if not is_tuple and dtype_of(result) is None:
            raise PrimitiveError("its type is not known")
        holder = end if end.value.name_hint == "none" else end.value.owner
        holder.operands[0] = result
        return module

    def check(self, folder, open_sizes=0, opset=None):
        module = self.module(open_sizes)
        inputs = [getattr(x, "array", x) for x in self.inputs()]
        actual = run_onnx(export(module, folder, opset=opset), *inputs)
        result = run(module, inputs)
        expected = [*result.outputs, *(weight.value for weight in result.changed)]
        assert len(actual) >= len(expected)
        for got, wanted in zip(actual.values(), expected, strict=False):
            assert_same(got, np.asarray(wanted))

    def check_everywhere(self, folder):
        """Under other opsets or with unknown sizes it may be refused, but not wrong."""
        self.check(folder)
        variants = [{"open_sizes": 1}]
        if IS_THOROUGH:
            variants += [{"open_sizes": 9}, *({"opset": n} for n in (13, 17, OPSETS[-1]))]
        for variant in variants:
            try:
                self.check(folder, **variant)
            except (FaultError, PrimitiveError):
                continue


def _type(operand, open_sizes):
    if isinstance(operand, Variable):
        return AbstractRef(operand.array.dtype, operand.array.shape).type
    sizes = (-1 if i < open_sizes else n for i, n in enumerate(operand.shape))
    return tensor_of(operand.dtype, tuple(sizes))


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
    else:
        rtol = {2: 2e-3, 4: 2e-5, 8: 1e-11}[expected.dtype.itemsize]
        np.testing.assert_allclose(actual, expected, rtol, atol=rtol / 4)


def case(name, *operands, **options):
    """A list among `operands` is a tuple of tensors."""
    return Case(name, operands, options)


def over(*cases):
    return pytest.mark.parametrize("case", cases, ids=[case.name for case in cases])
