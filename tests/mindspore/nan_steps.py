"""Training steps that go wrong. The line to blame in each ends in `# culprit`."""

import mindspore as ms
import numpy as np
from mindspore import nn, ops


class Masked(nn.Cell):
    """Attention under a causal mask, whose -inf is computed and meant."""

    def __init__(self):
        super().__init__()
        self.project = nn.Dense(4, 4)

    def construct(self, x):
        scores = ops.matmul(self.project(x), x.T)
        mask = ops.log(ops.tril(ops.sigmoid(scores * 0) * 2))
        return ops.matmul(ops.softmax(scores + mask), x)


class LogOfNegative(nn.Cell):
    def construct(self, x):
        return ops.log(ops.tanh(x) - 2)  # culprit


class Overflow(nn.Cell):
    def construct(self, x):
        half = (ops.abs(x) + 300).astype(ms.float16)
        square = half * half  # culprit
        return square.astype(ms.float32)


class NanInBackward(nn.Cell):
    def construct(self, x):
        return ops.sqrt(ops.relu(x - 100) * x)  # culprit


class Net(nn.Cell):
    def __init__(self, faulty):
        super().__init__()
        self.attention = Masked()
        self.body = nn.SequentialCell(nn.Dense(4, 4), faulty)
        self.head = nn.Dense(4, 2)

    def construct(self, x):
        return self.head(self.body(self.attention(x)))


def _step(faulty):
    ms.set_seed(0)
    net = Net(faulty)
    optimiser = nn.SGD(net.trainable_params(), 0.125)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, nn.MSELoss()), optimiser)
    random = np.random.default_rng(0)
    return step, [random.random(shape, np.float32) for shape in ((3, 4), (3, 2))]


def log_of_negative():
    return _step(LogOfNegative())


def overflow():
    return _step(Overflow())


def nan_in_backward():
    return _step(NanInBackward())
