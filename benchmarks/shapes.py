"""Programs of three shapes, at any size. Each has dead additions among live ones.

`python shapes.py SHAPE NODES FILE` writes one as a `.dat` dump.
"""

import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp, TupleType, f32

from xdsl_anf import dialect as anf
from xdsl_anf.dialect.collector import paused_gc
from xdsl_anf.printer.dat import print_dat

TENSOR = anf.tensor_type(f32, [4])
PAIR = TupleType([TENSOR, TENSOR])
ADD = anf.PrimitiveAttr("Add", kind="PrimitivePy", prim_type=2)


@dataclass(frozen=True)
class Sample:
    module: ModuleOp
    live: int
    """How many additions must be left."""
    result: int
    """Each element of the result on `inputs`."""

    @staticmethod
    def inputs():
        return [np.zeros(4, np.float32), np.ones(4, np.float32)]


class _Graph:
    def __init__(self, name, types=(TENSOR, TENSOR)):
        self.op = anf.GraphOp(name, types, public=name == "main")
        self.arguments = self.op.arguments

    def add(self, op):
        self.op.block.add_op(op)
        return op.results[0] if op.results else None

    def steps(self, value, step, count):
        for _ in range(count):
            value = self.add(anf.PrimitiveOp(ADD, [value, step], TENSOR))
        return value

    def closure(self, graph):
        return self.add(anf.ClosureOp(graph.op.reference, (), anf.FUNC))

    def element(self, value, index):
        position = self.add(anf.ConstantOp(index))
        return self.add(anf.TupleGetItemOp([value, position], TENSOR))


def _sample(graphs, live, result):
    module = anf.make_module([graph.op for graph in graphs], graphs[0].op)
    return Sample(module, live, result)


def chain(nodes):
    """Each graph calls the next with a live value and a dead one."""
    count = nodes // 3
    graphs = [_Graph("main")] + [_Graph(f"g{i}", [TENSOR] * 3) for i in range(count)]
    for graph, callee in pairwise(graphs):
        live, step, *junk = graph.arguments
        arguments = [
            graph.steps(live, step, 1),
            step,
            graph.steps(*junk or [live], step, 1),
        ]
        graph.add(
            anf.ReturnOp(
                graph.add(anf.CallOp(graph.closure(callee), arguments, TENSOR))
            )
        )
    graphs[-1].add(anf.ReturnOp(graphs[-1].arguments[0]))
    return _sample(graphs, count, count)


def wide(nodes):
    """One graph returns a very wide tuple. The caller sums every other slot."""
    width = nodes // 2
    main, maker = _Graph("main"), _Graph("maker")
    type = TupleType([TENSOR] * width)
    elements = [maker.steps(*maker.arguments, 1) for _ in range(width)]
    maker.add(anf.ReturnOp(maker.add(anf.MakeTupleOp(elements, type))))
    made = main.add(anf.CallOp(main.closure(maker), main.arguments, type))
    total = main.arguments[0]
    for index in range(0, width, 2):
        total = main.steps(total, main.element(made, index), 1)
    main.add(anf.ReturnOp(total))
    read = len(range(0, width, 2))
    return _sample([main, maker], 2 * read, read)


def layers(nodes):
    """Graphs of a hundred nodes, called through partials, that return two chains."""
    count = max(nodes // 104, 1)
    main = _Graph("main")
    graphs = [main]
    value, step = main.arguments
    for number in range(count):
        graphs.append(layer := _Graph(f"layer{number}"))
        bound, passed = layer.arguments
        chains = [layer.steps(passed, bound, 50) for _ in range(2)]
        layer.add(anf.ReturnOp(layer.add(anf.MakeTupleOp(chains, PAIR))))
        function = main.add(anf.PartialOp([main.closure(layer), step], anf.FUNC))
        value = main.element(main.add(anf.CallOp(function, [value], PAIR)), 0)
    main.add(anf.ReturnOp(value))
    return _sample(graphs, 50 * count, 50 * count)


SHAPES = {"chain": chain, "wide": wide, "layers": layers}

if __name__ == "__main__":
    shape, nodes, path = sys.argv[1:]
    with paused_gc(), Path(path).open("w", encoding="utf-8") as file:
        print_dat(SHAPES[shape](int(nodes)).module, file)
