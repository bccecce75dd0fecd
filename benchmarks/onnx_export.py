"""`anf opt -o model.onnx` beside MindSpore's own export, each as a whole process."""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from release import current
from timing import MINDSPORE_PYTHON, best_processes, compared, run_process

_EXPORT = """
import sys, numpy as np, mindspore as ms
from mindspore import nn

def unit(inputs, outputs, size=1, stride=1, group=1, clipped=True):
    conv = nn.Conv2d(inputs, outputs, size, stride, group=group, weight_init="HeNormal")
    return [conv, nn.BatchNorm2d(outputs), *([nn.ReLU6()] if clipped else [])]

class Block(nn.Cell):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        wide, self.adds = 6 * inputs, inputs == outputs
        self.body = nn.SequentialCell(
            unit(inputs, wide) + unit(wide, wide, 3, stride, wide)
            + unit(wide, outputs, clipped=False))

    def construct(self, x):
        return x + self.body(x) if self.adds else self.body(x)

class Net(nn.Cell):
    def __init__(self):
        super().__init__()
        layers, width = unit(3, 16, 3, 2), 16
        for outputs, count, stride in [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1),
                                       (160, 3, 2), (320, 1, 1)]:
            for index in range(count):
                layers.append(Block(width, outputs, 1 if index else stride))
                width = outputs
        self.features = nn.SequentialCell(layers + unit(width, 1280))
        self.head = nn.Dense(1280, 1000)

    def construct(self, image):
        return self.head(self.features(image).mean((2, 3)))

ms.set_seed(0)
image = ms.Tensor(np.zeros((1, 3, 224, 224), np.float32))
ms.export(Net().set_train(False), image, file_name=sys.argv[1], file_format=sys.argv[2])
"""


def result_of(path):
    session = onnxruntime.InferenceSession(path)
    image = np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)
    return session.run(None, {session.get_inputs()[0].name: image})[0]


def rows():
    what = "`anf opt` to ONNX on a MobileNetV2, whole process"
    if not MINDSPORE_PYTHON.exists():
        yield what, "skipped", "MindSpore 2.10, which makes the model, is absent", ""
        return
    with tempfile.TemporaryDirectory() as folder:
        model, ours, theirs = (
            Path(folder, name) for name in ("net.mindir", "ours.onnx", "theirs.onnx")
        )
        export = [MINDSPORE_PYTHON, script := Path(folder, "export.py")]
        script.write_text(_EXPORT)
        run_process([*export, model, "MINDIR"])
        times = best_processes(
            current("anf", "opt", model, "-o", ours), [*export, theirs, "ONNX"]
        )
        np.testing.assert_allclose(result_of(ours), result_of(theirs), 1e-3, 1e-3)
    yield compared(what, times[0].seconds, "MindSpore 2.10's export", times[1].seconds)
