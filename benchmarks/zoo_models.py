"""The zoo's models beside onnxslim and onnxruntime, which get our export of each."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from release import current
from timing import QUICK, best_processes, best_time, compared, run_process

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import zoo
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run


def _models():
    """Each model's name, its file and its ONNX export, for as long as it is used."""
    for name in zoo.NAMES[6::9] if QUICK else zoo.NAMES:
        with tempfile.TemporaryDirectory() as folder:
            model, export = zoo.fill(name, Path(folder)), Path(folder, "model.onnx")
            run_process(current("anf", "opt", model, "-o", export))
            yield name, model, export


def simplify():
    times = []
    for _, model, export in _models():
        ours, theirs = (model.with_name(name) for name in ("out.mindir", "out.onnx"))
        processes = best_processes(
            current("anf", "opt", model, "-p", "anf-simplify", "-o", ours),
            [sys.executable, "-m", "onnxslim", export, theirs],
        )
        assert ours.exists()
        assert theirs.exists()
        times.append([process.seconds for process in processes])
    ours, theirs = np.sum(times, axis=0)
    what = f"`anf opt -p anf-simplify` on {len(times)} models of the zoo, in all"
    yield compared(what, ours, "onnxslim", theirs)


def running():
    """One run of a model that is loaded already."""
    times = []
    for name, model, export in _models():
        times.append(_running_times(model, export))
        yield compared(f"running {name}", times[-1][0], "onnxruntime", times[-1][1])
    ours, theirs = np.sum(times, axis=0)
    yield compared(f"running all {len(times)} models", ours, "onnxruntime", theirs)


def _running_times(model, export):
    module, inputs = load(model), list(zoo.inputs(model).values())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(export, options)
    feed = {i.name: x for i, x in zip(session.get_inputs(), inputs, strict=True)}

    def check(_, outputs):
        for ours, theirs in zip(outputs, session.run(None, feed), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-2 * np.abs(theirs).max())

    ours = best_time(lambda _: run(module, inputs).outputs, check=check)
    return ours, best_time(lambda _: session.run(None, feed))
