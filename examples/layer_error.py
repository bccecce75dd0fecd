"""A model with a mistake: `body.2` takes 32 features, but `body.1` gives 16.

Running it with MindSpore 2.x fails. layer_error.ir is the analyze_fail.ir that it
leaves, with the paths shortened.
"""

import mindspore as ms
from mindspore import nn, ops


class Classifier(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(nn.Dense(4, 8), nn.Dense(8, 16), nn.Dense(32, 3))

    def construct(self, x):
        return self.body(x)


ms.set_context(mode=ms.GRAPH_MODE)
Classifier()(ops.ones((2, 4)))
