"""Programs for MindSpore to compile. Each public function gives a cell and its inputs.

Only the processes that run MindSpore load this file.
"""

import mindspore as ms
import numpy as np
from mindspore import nn, ops


def _floats(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def _count(n):
    return np.array(n, np.int32)


class Branches(nn.Cell):
    def construct(self, x, y):
        if x.sum() > y.sum():
            z = x - y
        elif x.sum() > 0:
            z = x * y
        else:
            z = ops.exp(y)
        return z + 1, x * 2


def branches():
    return Branches(), [_floats(5), _floats(5, seed=1)]


class NestedLoops(nn.Cell):
    def construct(self, x, rows):
        total = x
        while rows > 0:
            columns = rows
            while columns > 0:
                total = ops.sin(total) + x
                columns = columns - 1
            if total.sum() > 50:
                break
            rows = rows - 1
        return total, rows


def nested_loops():
    return NestedLoops(), [_floats(4), _count(3)]


class Closures(nn.Cell):
    def construct(self, x, n):
        offset = ops.cos(x)

        def shrink(v):
            return v * 0.5 + offset

        def grow(v):
            return v + x

        step = shrink if n > 1 else grow
        while n > 0:
            x = step(x)
            n = n - 1
        return x


def closures():
    return Closures(), [_floats(3), _count(3)]


class Layers(nn.Cell):
    def __init__(self):
        super().__init__()
        self.layers = nn.CellList([nn.ReLU(), nn.Tanh(), nn.Sigmoid()])

    def construct(self, x, which):
        return self.layers[which](x) * 3


def layers():
    return Layers(), [_floats(2, 3), _count(1)]


def _halve(x, depth):
    if depth <= 0:
        return ops.exp(x), x
    trace, value = _halve(x * 0.5, depth - 1)
    return ops.tanh(trace) * value, value + x


class DeadInRecursion(nn.Cell):
    def construct(self, x, depth):
        return _halve(x, depth)[1]


def dead_in_recursion():
    return DeadInRecursion(), [_floats(3), _count(4)]


class DeadBesideEffects(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = ms.Parameter(_floats(3, seed=2), name="total")

    def construct(self, x, n):
        state = (x, x)
        while n > 0:
            ops.assign_add(self.total, state[0])
            state = (ops.sin(state[0]), ops.exp(state[1]))
            n = n - 1
        return self.total * 2


def dead_beside_effects():
    return DeadBesideEffects(), [_floats(3), _count(3)]


class Effects(nn.Cell):
    def __init__(self):
        super().__init__()
        self.level = ms.Parameter(_floats(3, seed=3), name="level")
        self.visits = ms.Parameter(_count(0), name="visits", requires_grad=False)
        self.say = ops.Print()

    def construct(self, x):
        before = self.level * 1
        if x.sum() < 5:
            ops.assign(self.level, before + x)
            self.say("the level rose")
        else:
            ops.assign_sub(self.level, x)
        ops.assign_add(self.visits, ms.Tensor(1, ms.int32))
        return before, self.level + 1


def effects():
    return Effects(), [_floats(3)]


class TrainingStep(nn.Cell):
    def __init__(self):
        super().__init__(auto_prefix=False)
        self.net = nn.SequentialCell(
            nn.Conv2d(1, 2, 3),
            nn.ReLU(),
            nn.MaxPool2d(2, 2),
            nn.Flatten(),
            nn.Dense(18, 3),
        )
        for seed, weight in enumerate(self.net.trainable_params()):
            weight.set_data(ms.Tensor(_floats(*weight.shape, seed=seed)))
        self.loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
        self.optimizer = nn.Momentum(self.net.trainable_params(), 0.1, 0.9)
        self.gradient = ms.value_and_grad(self.forward, None, self.optimizer.parameters)

    def forward(self, x, labels):
        return self.loss(self.net(x), labels)

    def construct(self, x, labels):
        loss, gradients = self.gradient(x, labels)
        self.optimizer(gradients)
        return loss


def training_step():
    return TrainingStep(), [_floats(4, 1, 6, 6), np.array([0, 2, 1, 2], np.int32)]


class Mismatched(nn.Cell):
    def construct(self, x, y):
        return ops.MatMul()(ops.relu(x), y)


def mismatched():
    """It does not compile."""
    return Mismatched(), [_floats(2, 3), _floats(4, 5)]
