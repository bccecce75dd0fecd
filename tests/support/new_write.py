"""A threaded program in which the builder puts a write between a load and its use."""

import numpy as np

from support.mlir import parse
from xdsl_anf.dialect import entry_of
from xdsl_anf.evaluator.primitives.assignments import assign
from xdsl_anf.transforms.builder import Builder

PROGRAM = """
anf.graph @main(
    %x: tensor<2xf32>, %c: tensor<i1>,
    %w: !anf.ref<tensor<2xf32>, "w">, %v: !anf.ref<tensor<2xf32>, "v">)
    attributes {defaults = #anf.tuple<
      #anf.tensor<[1.0, 2.0] : tensor<2xf32>>,
      #anf.tensor<[5.0, 6.0] : tensor<2xf32>>>} {
  %u = anf.constant #anf.u
  %old = anf.load(%w, %u) : tensor<2xf32>
  %other = anf.load(%v, %u) : tensor<2xf32>
  %u1 = anf.update_state(%u, %old, %other) : !anf.umonad
  %new = anf.load(%w, %u1) : tensor<2xf32>
  %change = anf.primitive "Sub"(%new, %old) : tensor<2xf32>
  %y = anf.primitive "Mul"(%change, %other) : tensor<2xf32>
  anf.return %y
}"""

INPUTS = [np.array([3, 5], "f4"), np.array(True)]
EXPECTED = [10, 18]


def with_new_write(in_branch):
    """`Assign(%w, %x)` goes before `%new`, alone or in a branch on `%c`."""
    module = parse(PROGRAM)
    graph = entry_of(module)
    x, c, w, _ = graph.arguments
    b = Builder.before(next(op for op in graph.nodes() if op.result.name_hint == "new"))

    def write(b):
        b.apply(assign, w, x)
        return x

    if in_branch:
        b.cond(c, write, lambda b: x)
    else:
        write(b)
    module.verify()
    return module
