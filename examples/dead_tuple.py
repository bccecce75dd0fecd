"""A model whose loop carries work that its result never uses.

MindSpore 2.10 keeps that work. With MindSpore installed, this writes
`dead_tuple.mindir` into the current folder:

    python examples/dead_tuple.py
"""

import mindspore as ms
import numpy as np
from mindspore import nn, ops


class Relaxation(nn.Cell):
    """Moves x towards a fixed point, and tracks statistics that nobody reads."""

    def __init__(self):
        super().__init__()
        weight = np.linspace(-0.5, 0.5, 16, dtype=np.float32).reshape(4, 4)
        self.weight = ms.Parameter(weight, name="weight")

    def construct(self, x, steps):
        state = (x, x, x.sum())
        while steps > 0:
            value, spread, energy = state
            moved = ops.tanh(ops.matmul(value, self.weight)) + x
            spread = spread + ops.abs(moved - value)
            energy = ops.sqrt(energy * energy + spread.sum())
            state = (moved, spread, energy)
            steps = steps - 1
        return state[0]


def example():
    """The model and inputs for it."""
    x = np.linspace(-1, 1, 8, dtype=np.float32).reshape(2, 4)
    return Relaxation(), [x, np.array(3, np.int32)]


if __name__ == "__main__":
    model, inputs = example()
    tensors = map(ms.Tensor, inputs)
    ms.export(model, *tensors, file_name="dead_tuple", file_format="MINDIR")
