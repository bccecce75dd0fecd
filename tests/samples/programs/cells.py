"""The MindSpore programs, in what releases 1.0 and 2.10 have in common."""

import mindspore as ms
import numpy as np
from mindspore import nn, ops
from storing import floats


class Network(nn.Cell):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 4, 3, weight_init=ms.Tensor(floats(4, 2, 3, 3)))
        self.norm = nn.BatchNorm2d(
            4, gamma_init=ms.Tensor(floats(4)), moving_mean_init=ms.Tensor(floats(4))
        )
        self.relu, self.flatten = nn.ReLU(), nn.Flatten()
        self.pool = nn.MaxPool2d(3, 2, "same")
        self.head = nn.Dense(16, 3, ms.Tensor(floats(3, 16)), ms.Tensor(floats(3)))

    def construct(self, image):
        features = self.pool(self.relu(self.norm(self.conv(image))))
        return self.head(self.flatten(features))


class Branch(nn.Cell):
    """Takes one of two arms, by the sums of its inputs."""

    def __init__(self):
        super().__init__()
        self.shift = ms.Parameter(ms.Tensor(floats(3)), name="shift")
        self.sum, self.tanh = ops.ReduceSum(), ops.Tanh()

    def construct(self, x, y):
        if self.sum(x) > self.sum(y):
            return self.tanh(x) * y
        return x + self.shift


class Loop(nn.Cell):
    """Grows `x` up to a limit, and keeps a trace that nothing reads."""

    def __init__(self):
        super().__init__()
        self.sum, self.tanh = ops.ReduceSum(), ops.Tanh()

    def construct(self, x, rate, limit):
        trace, total = x, x
        while self.sum(x * x) < limit:
            trace = self.tanh(trace) + x
            x = x * rate
            total = total + x
        return x, total


class Loss(nn.Cell):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Dense(4, 5, ms.Tensor(floats(5, 4)), activation="relu")
        self.head = nn.Dense(5, 2, ms.Tensor(floats(2, 5)))
        self.sum = ops.ReduceSum()

    def construct(self, x, target):
        error = self.head(self.hidden(x)) - target
        return self.sum(error * error)


class Step(nn.Cell):
    """Descends with momentum. It has no constant tensor, which a `.dat` would lose."""

    def __init__(self):
        super().__init__(auto_prefix=False)
        self.loss = Loss()
        self.weights = ms.ParameterTuple(self.loss.trainable_params())
        self.moments = self.weights.clone(prefix="moments", init="ones")
        self.rate = ms.Parameter(ms.Tensor(0.125, ms.float32), name="rate")
        self.momentum = ms.Parameter(ms.Tensor(0.875, ms.float32), name="momentum")
        self.grad = ops.GradOperation(get_by_list=True, sens_param=True)
        self.update, self.depend = ops.ApplyMomentum(), ops.Depend()

    def construct(self, x, target, scale):
        loss = self.loss(x, target)
        gradients = self.grad(self.loss, self.weights)(x, target, scale)
        for i in range(len(gradients)):
            weight, moment = self.weights[i], self.moments[i]
            done = self.update(weight, moment, self.rate, gradients[i], self.momentum)
            loss = self.depend(loss, done)
        return loss


def programs():
    """Each cell and its inputs, under the name of its sample."""
    rate, limit, scale = (np.array(x, np.float32) for x in (1.5, 40, 0.5))
    return {
        "mindspore_network": (Network(), [floats(2, 2, 4, 4)]),
        "mindspore_branch": (Branch(), [floats(2, 3) + 1, floats(2, 3)]),
        "mindspore_loop": (Loop(), [floats(3), rate, limit]),
        "mindspore_training": (Step(), [floats(3, 4), floats(3, 2), scale]),
    }
