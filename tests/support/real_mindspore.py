"""Runs MindSpore itself, each job in a process of its own, for `tests/mindspore`.

A graph that MindSpore dislikes can crash or hang it. The processes are forked from one
server that has already imported it, so a job costs no start-up time.
"""

import multiprocessing
import os
import sys
import tempfile
import traceback
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["mindspore", "numpy"])
_TIMEOUT = 120


class MindSporeError(Exception):
    """MindSpore raised an error, crashed or hung."""


@dataclass
class Outcome:
    outputs: list
    """The result's arrays, depth first."""
    weights: dict
    """Every weight after the run, by name."""
    printed: str = ""


def run_model(path, inputs, timeout=_TIMEOUT):
    """Loads a `.mindir` file and runs it once."""
    with tempfile.TemporaryDirectory() as folder:
        job = (_run_model, Path(path).resolve(), list(inputs))
        outcome, outcome.printed = _isolated(folder, timeout, *job)
    return outcome


def compile_program(source, name, folder):
    """Compiles and runs the cell that function `name` of file `source` makes.

    That function returns the cell and its inputs. `folder` receives `dumps/` and
    `model.mindir`. Returns the inputs, the weights before the run, and the outcome.
    """
    return _isolated(folder, _TIMEOUT, _compile_program, str(source), name)[0]


def export_program(source, name, folder, **options):
    """Only exports it, with `options` for `mindspore.export`.

    With `split=True` the weights go in files of their own, however small they are.
    With `dynamic=True` each input of rank 2 or more has a first axis of any size.
    """
    _isolated(folder, _TIMEOUT, _export_program, str(source), name, options)


def run_job(job, *arguments):
    """Calls `job(mindspore, *arguments)`. The job must be importable."""
    with tempfile.TemporaryDirectory() as folder:
        return _isolated(folder, _TIMEOUT, job, *arguments)[0]


def _isolated(folder, timeout, job, *arguments):
    receiver, sender = _PROCESSES.Pipe(duplex=False)
    log = Path(folder, "mindspore.log")
    process = _PROCESSES.Process(target=_serve, args=(sender, log, job, arguments))
    process.start()
    sender.close()
    try:
        answered = receiver.poll(timeout)
        result, error = receiver.recv() if answered else (None, "MindSpore hung")
    except EOFError:
        result, error = None, "MindSpore crashed"
    finally:
        process.kill()
        process.join()
        receiver.close()
    printed = log.read_text(errors="replace") if log.exists() else ""
    if error is not None:
        raise MindSporeError(f"{error}\n{printed[-2000:]}")
    return result, printed


def _serve(sender, log, job, arguments):
    os.chdir(log.parent)
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        import mindspore as ms

        ms.set_context(mode=ms.GRAPH_MODE)
        sender.send((job(ms, *arguments), None))
    except Exception:
        sender.send((None, traceback.format_exc()))


def flatten(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return [array for element in value for array in flatten(element)]
    if value is None:
        return []
    return [np.array(value.asnumpy() if hasattr(value, "asnumpy") else value)]


def _weights(cell):
    return {p.name: p.asnumpy().copy() for p in cell.get_parameters()}


def _call(ms, cell, inputs):
    tensors = [ms.Tensor(x) if isinstance(x, np.ndarray) else x for x in inputs]
    return Outcome(flatten(cell(*tensors)), _weights(cell))


def _run_model(ms, path, inputs):
    return _call(ms, ms.nn.GraphCell(ms.load(str(path))), inputs)


def run_after_loading(ms, path, inputs, checkpoint):
    """A job. Gives the names that were not loaded, and the outputs."""
    cell = ms.nn.GraphCell(ms.load(str(path)))
    weights = {k: ms.Parameter(ms.Tensor(v), name=k) for k, v in checkpoint.items()}
    not_loaded, _ = ms.load_param_into_net(cell, weights)
    return not_loaded, flatten(cell(*map(ms.Tensor, inputs)))


def _program(source, name):
    sys.path.insert(0, str(Path(source).parent))
    return getattr(import_module(Path(source).stem), name)()


def _export_program(ms, source, name, options):
    cell, inputs = _program(source, name)
    if options.pop("split", False):
        ms.train.serialization.TOTAL_SAVE = 0
    tensors = list(map(ms.Tensor, inputs))
    if options.pop("dynamic", False):
        tensors = [
            ms.Tensor(shape=[None, *x.shape[1:]], dtype=x.dtype) if x.ndim > 1 else x
            for x in tensors
        ]
    ms.export(cell, *tensors, file_name="model", file_format="MINDIR", **options)


def _compile_program(ms, source, name):
    cell, inputs = _program(source, name)
    before = _weights(cell)
    ms.set_context(save_graphs=1, save_graphs_path="dumps")
    outcome = _call(ms, cell, inputs)
    ms.set_context(save_graphs=0)
    _export_program(ms, source, name, {})
    return inputs, before, outcome
