"""Whole commands, as users run them, beside the last release where it has them."""

import os
import sys
import tempfile
from pathlib import Path

from release import COMMIT, current, released
from timing import (
    MINDSPORE_PYTHON,
    best_processes,
    compared,
    run_process,
    scaled,
)

_HERE = Path(__file__).resolve().parent
_MAIN_JOB = ("-p", "anf-dce,anf-validate", "-t", "anf")


def _write_shape(folder, name, nodes):
    """In a process of its own, as a child counts its parent's peak of memory."""
    path = Path(folder, f"{name}.dat")
    run_process([sys.executable, _HERE / "shapes.py", name, nodes, path])
    return path


def _check_pruned(path, output):
    with path.open(encoding="utf-8") as lines:
        before = sum("::Add{" in line for line in lines)
    assert 0 < output.count("::Add{") < 0.67 * before


def main_job():
    for name, nodes in (("layers", scaled(100_000)), ("chain", scaled(30_000))):
        with tempfile.TemporaryDirectory() as folder:
            job = "xdsl-opt", (path := _write_shape(folder, name, nodes)), *_MAIN_JOB
            ours, theirs = best_processes(current(*job), released(*job))
            _check_pruned(path, ours.output)
        assert ours.output == theirs.output
        what = f"the main job, {name} of {nodes:,} nodes"
        yield compared(what, ours.seconds, COMMIT, theirs.seconds)


def million_nodes():
    """A chain has a graph for every three nodes, which takes the most memory."""
    nodes = scaled(1_000_000)
    for name in ("layers", "chain"):
        with tempfile.TemporaryDirectory() as folder:
            path = _write_shape(folder, name, nodes)
            job = run_process(current("xdsl-opt", path, *_MAIN_JOB))
            _check_pruned(path, job.output)
        figures = f"{job.seconds:.0f} s, {job.peak_bytes / 1e9:.2f} GB"
        yield f"the main job, {name} of {nodes:,} nodes (one run)", figures, "", ""


def external_weights():
    size = scaled(2_000) * 10**6
    write = (
        "import sys; from large_model_memory import write_model\n"
        f"write_model(sys.argv[1], {size}, 250, external=True)"
    )
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.mindir")
        run_process(["env", f"PYTHONPATH={_HERE}", sys.executable, "-c", write, model])
        assert sum(path.stat().st_size for path in Path(folder).iterdir()) > size
        for command, *rest in (("stats",), ("cost",), ("find", "Add")):
            peak = run_process(current("anf", command, model, *rest)).peak_bytes
            what = f"`anf {command}`, {size / 1e9:g} GB of external weights"
            yield what, f"{peak / 1e6:.0f} MB", "", ""


def explain():
    job = "anf", "explain", _HERE.parent / "examples/analyze_fail.ir"
    ours, theirs = best_processes(current(*job), released(*job))
    yield compared("`anf explain` on the example", ours.seconds, COMMIT, theirs.seconds)


_TRAINING_RUN = """
import sys, numpy as np, mindspore as ms
from mindspore import nn

ms.set_context(mode=ms.GRAPH_MODE, save_graphs=1, save_graphs_path=sys.argv[1])

class Residual(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(nn.Conv2d(8, 8, 3), nn.BatchNorm2d(8), nn.ReLU())

    def construct(self, x):
        return x + self.body(x)

def images(count):
    return ms.Tensor(np.ones((count, 8, 4, 4), np.float32))

blocks = [Residual() for _ in range(4)]
net = nn.SequentialCell(*blocks, nn.Flatten(), nn.Dense(128, 10))
loss = nn.WithLossCell(net, nn.CrossEntropyLoss())
step = nn.TrainOneStepCell(loss, nn.Adam(net.trainable_params())).set_train()
for count in (4, 3):
    step(images(count), ms.Tensor(np.zeros(count, np.int32)))
net.set_train(False)
for count in (4, 2):
    net(images(count))
"""


def diff_stages():
    """`ANF_BENCH_STAGES` names a folder of dumps to take instead of a new run's."""
    with tempfile.TemporaryDirectory() as folder:
        if (stages := os.environ.get("ANF_BENCH_STAGES")) is None:
            if not MINDSPORE_PYTHON.exists():
                yield "`anf diff FOLDER`", "skipped", "MindSpore is absent", ""
                return
            (script := Path(folder, "train.py")).write_text(_TRAINING_RUN)
            run_process([MINDSPORE_PYTHON, script, stages := Path(folder, "stages")])
        job = "anf", "diff", stages
        ours, theirs = (run_process(c(*job), (0, 1)) for c in (current, released))
        assert ours.output
        count = len(list(Path(stages).rglob("*.ir")))
    what = f"`anf diff` on a folder of {count} dumps"
    yield compared(f"{what}, wall time (one run)", ours.wall, COMMIT, theirs.wall)
    yield compared("… CPU time", ours.seconds, COMMIT, theirs.seconds)
