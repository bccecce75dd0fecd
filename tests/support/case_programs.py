"""Makes a program of some of `primitive_cases`, and compares results."""

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from support.primitive_cases import Fixed, Scalar, Variable
from xdsl_anf.dialect import GraphOp, Version, set_version
from xdsl_anf.dialect.dtypes import DTYPE_BY_NUMPY
from xdsl_anf.evaluator import AbstractRef, run
from xdsl_anf.transforms.builder import Builder, tensor_of

Input = np.ndarray | Scalar | Variable


def _inputs(case):
    items = (x if isinstance(x, tuple) else (x,) for x in case.operands)
    return [x for operands in items for x in operands if isinstance(x, Input)]


def inputs_of(case):
    """Its arrays, with a NumPy scalar for each `Scalar`."""
    return [
        x.array[()] if isinstance(x, Scalar) else np.array(getattr(x, "array", x))
        for x in _inputs(case)
    ]


def program_of(case, *, dynamic=False):
    """With `dynamic`, the first size of the first input is unknown, or so many."""
    types = []
    for x in _inputs(case):
        if isinstance(x, Scalar):
            types.append(DTYPE_BY_NUMPY[x.array.dtype].type)
        elif isinstance(x, Variable):
            types.append(AbstractRef(x.array.dtype, x.array.shape).type)
        elif not types:
            sizes = (-1 if i < dynamic else size for i, size in enumerate(x.shape))
            types.append(tensor_of(x.dtype, tuple(sizes)))
        else:
            types.append(tensor_of(x.dtype, x.shape))
    graph = GraphOp("main", types, public=True)
    module = ModuleOp([graph])
    set_version(module, Version.V2)
    b, parameters = Builder.at_end(graph), iter(graph.arguments)

    def operand(x):
        if isinstance(x, tuple):
            return tuple(map(operand, x))
        if isinstance(x, Fixed):
            return x.array
        return next(parameters) if isinstance(x, Input) else x

    b.finish(b.apply(case.definition, *map(operand, case.operands), **case.options))
    return module


def results_of(module, case):
    return [np.asarray(x) for x in run(module, inputs_of(case)).outputs]


def assert_same_results(actual, expected):
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if wanted.dtype.kind in "biu":
            np.testing.assert_array_equal(got, wanted)
        else:
            rtol, atol = (2e-3, 1e-3) if wanted.itemsize == 2 else (1e-4, 1e-5)
            np.testing.assert_allclose(got, wanted, rtol=rtol, atol=atol)
