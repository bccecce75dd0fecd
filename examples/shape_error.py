"""A model with a mistake: `head` takes 8 features, but is given 16.

Running it with MindSpore 2.x fails, and leaves rank_0/om/analyze_fail.ir behind.
"""

import mindspore as ms
from mindspore import nn, ops


class Classifier(nn.Cell):
    def __init__(self):
        super().__init__()
        self.hidden = nn.Dense(4, 16)
        self.head = ms.Parameter(ops.ones((8, 3)), name="head")
        self.matmul = ops.MatMul()

    def classify(self, features):
        return self.matmul(features, self.head)

    def construct(self, x):
        features = ops.relu(self.hidden(x))
        return self.classify(features)


ms.set_context(mode=ms.GRAPH_MODE)
Classifier()(ops.ones((2, 4)))
