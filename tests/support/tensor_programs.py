"""Generates typed programs on small tensors, for the tests of freezing and algebra.

A program grows by *steps*, each of which applies a few primitives to a recent value. A
step that does not fit its operand raises, and is skipped.
"""

import contextlib
import math

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from xdsl_anf import dialect as anf
from xdsl_anf.dialect.internals import set_arguments
from xdsl_anf.dialect.module import set_entry
from xdsl_anf.evaluator.errors import PrimitiveError
from xdsl_anf.transforms.builder import Builder, dtype_of, shape_of, tensor_of

F32 = np.dtype(np.float32)
SPECIAL = (0.0, -0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -3.0, 200.0, np.inf, -np.inf, np.nan)
"""Their sums and products are exact, in whatever order."""
_SHAPES = ((2, 3), (3, 3), (1, 2, 3), (2, 3, 2), (1, 2, 4, 4), (2, 2, 2, 3), (4, 1, 3))


class Program:
    def __init__(self, random, numbers=SPECIAL):
        self.random, self.numbers = random, numbers
        self.graph = anf.GraphOp("main")
        self.module = ModuleOp([self.graph])
        set_entry(self.module, self.graph)
        anf.set_version(self.module, anf.Version.V2)
        self.b = Builder.at_end(self.graph)
        self.inputs, self.weights, self.values = {}, {}, []
        self.values.append(self.input(random.choice(_SHAPES)))

    def array(self, shape, dtype=F32, numbers=None):
        drawn = self.random.choices(numbers or self.numbers, k=math.prod(shape))
        with np.errstate(all="ignore"):
            return np.reshape(drawn, shape).astype(dtype)

    def input(self, shape, dtype=F32):
        value = self._parameter(tensor_of(dtype, tuple(shape)))
        self.inputs[value] = self.array(shape, dtype)
        return value

    def weight(self, shape, numbers=None):
        key = f"w{len(self.weights)}"
        type = anf.RefType(tensor_of(F32, tuple(shape)), key, parameter=True)
        value = self._parameter(type)
        self.weights[value] = self.array(shape, numbers=numbers)
        return value

    def _parameter(self, type):
        return self.graph.block.insert_arg(type, len(self.graph.arguments))

    def recent(self):
        back = min(int(self.random.expovariate(1.5)), len(self.values) - 1)
        return self.values[-1 - back]

    def like(self, x):
        """Another value of the same shape and dtype."""
        kind = shape_of(x), dtype_of(x)
        known = [v for v in self.values if (shape_of(v), dtype_of(v)) == kind]
        if known and self.random.random() < 0.7:
            return self.random.choice(known)
        return self.input(*kind)

    def grow(self, steps, count):
        for _ in range(count):
            with contextlib.suppress(PrimitiveError):
                value = self.random.choice(steps)(self, self.recent())
                if value is not None and 0 < math.prod(shape_of(value)) <= 400:
                    self.values.append(value)

    def finish(self, results):
        """Gives the module and its inputs."""
        self.b.finish(self.b.make_tuple(results))
        set_arguments(self.graph.block, [*self.inputs, *self.weights])
        if self.weights:
            data = map(anf.TensorAttr.from_numpy, self.weights.values())
            self.graph.defaults = anf.TupleAttr(data)
        self.module.verify()
        return self.module, list(self.inputs.values())

    def axis(self, x):
        rank = len(shape_of(x))
        if not rank:
            raise PrimitiveError("it has no axis")
        return self.random.randrange(-rank, rank)

    def permutation(self, x):
        rank = len(shape_of(x))
        if rank > 1 and self.random.random() < 0.3:
            return (*range(rank - 2), rank - 1, rank - 2)
        return tuple(self.random.sample(range(rank), rank))

    def other_shape(self, x):
        """One that splits, merges or regroups the axes of `x`."""
        sizes = []
        for size in shape_of(x):
            sizes += [2, size // 2] if size % 2 == 0 else [size]
        if self.random.random() < 0.2:
            self.random.shuffle(sizes)
        shape = [1]
        for size in sizes:
            if len(shape) < 5 and self.random.random() < 0.6:
                shape.append(size)
            else:
                shape[-1] *= size
        return tuple(shape)


def assert_identical(actual, expected):
    """Bit for bit, but that all NaNs are alike."""
    assert len(actual) == len(expected)
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_array_equal(got, wanted, strict=True)
        if wanted.dtype.kind == "f":
            is_number = ~np.isnan(wanted)
            signs = np.signbit(got)[is_number], np.signbit(wanted)[is_number]
            np.testing.assert_array_equal(*signs, err_msg="the sign of a zero differs")
