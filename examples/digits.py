"""A small network, and a training step whose loss can become NaN.

With MindSpore 2.10, this writes digits.mindir and digits.ckpt, and under dumps/ the
stages of two compilations. The last `*_validate_*.ir` is digits_step.ir:

    MS_DEV_SAVE_GRAPHS=1 MS_DEV_SAVE_GRAPHS_PATH=dumps python digits.py
"""

import mindspore as ms
import numpy as np
from mindspore import nn, ops


class Block(nn.Cell):
    def __init__(self, channels):
        super().__init__()
        self.conv = nn.Conv2d(channels, channels, 3)
        self.norm = nn.BatchNorm2d(channels)

    def construct(self, x):
        out = self.norm(self.conv(x))
        out += x
        return ops.relu(out)


class Digits(nn.Cell):
    def __init__(self):
        super().__init__()
        self.stem = nn.Conv2d(1, 8, 3, stride=2)
        self.blocks = nn.SequentialCell(Block(8), Block(8))
        self.head = nn.Dense(128, 10)

    def construct(self, image):
        features = self.blocks(self.stem(image))
        return self.head(features.reshape(-1, 128))


class Loss(nn.Cell):
    def construct(self, logits, target):
        probabilities = ops.softmax(logits)
        return -(target * ops.log(probabilities)).sum()


if __name__ == "__main__":
    ms.set_context(mode=ms.GRAPH_MODE)
    ms.set_seed(0)
    net, random = Digits(), np.random.default_rng(0)
    image = ms.Tensor(random.random((2, 1, 8, 8), np.float32))
    target = ms.Tensor(np.eye(10, dtype=np.float32)[[3, 7]])
    ms.export(net, image, file_name="digits", file_format="MINDIR")

    optimizer = nn.Momentum(net.trainable_params(), 0.125, 0.875)
    step = nn.TrainOneStepCell(nn.WithLossCell(net, Loss()), optimizer).set_train()
    ms.save_checkpoint(step, "digits.ckpt")
    print(step(image, target))
