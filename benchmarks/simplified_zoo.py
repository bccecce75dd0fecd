"""Times each model of the zoo in MindSpore, before and after `anf-simplify`.

    python benchmarks/simplified_zoo.py [NAME ...]

It needs MindSpore, and the zoo beside the corpus. The two forms of a model take turns
in one process, and each figure is the least CPU time of a run. The error is the largest
of an output element, as a share of the case's tolerance. It fails if a simplified model
is wrong, or slower by more than the noise.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import REPEAT

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import zoo
from support.real_mindspore import flatten, run_job
from xdsl_anf.dialect import PrimitiveOp
from xdsl_anf.driver import apply_passes, load, save

NOISE = 1.03


def computing_nodes(module):
    """Those that are neither tuples nor state."""
    return sum(isinstance(op, PrimitiveOp) for op in module.walk())


def time_models(ms, paths, inputs):
    """For each model, its least CPU seconds and its outputs."""
    cells = [ms.nn.GraphCell(ms.load(str(path))) for path in paths]
    tensors = [ms.Tensor(array) for array in inputs]
    outputs = [flatten(cell(*tensors)) for cell in cells]
    times = [[] for _ in cells]
    for _ in range(2 * REPEAT):
        for cell, own in zip(cells, times, strict=True):
            start = time.process_time()
            flatten(cell(*tensors))
            own.append(time.process_time() - start)
    return list(zip(map(min, times), outputs, strict=True))


def error_of(name, outputs):
    case = zoo.case(name)
    with np.load(zoo.ZOO / name / "expected.npz") as expected:
        wanted = [expected[f"out{index}"] for index in range(len(expected))]
    return max(
        np.max(np.abs(got - want) / (case["atol"] + case["rtol"] * np.abs(want)))
        for got, want in zip(outputs, wanted, strict=True)
    )


def measure(name, folder):
    """Prints its row, and says whether it meets the targets."""
    model, simplified = zoo.fill(name, folder), folder / "simplified.mindir"
    before = computing_nodes(module := load(model))
    apply_passes(module, "anf-simplify")
    save(module, simplified)
    inputs = list(zoo.inputs(model).values())
    (old, original), (new, outputs) = run_job(time_models, [model, simplified], inputs)
    errors = error_of(name, original), error_of(name, outputs)
    print(
        f"| {name} | {before} | {computing_nodes(module)} | {old * 1e3:.1f}"
        f" | {new * 1e3:.1f} | {errors[0]:.2f} | {errors[1]:.2f} |",
        flush=True,
    )
    return errors[1] <= 1 and new <= old * NOISE


def main():
    print("| model | nodes before | after | ms before | after | error before | after |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    missed = []
    for name in sys.argv[1:] or zoo.NAMES:
        with tempfile.TemporaryDirectory() as folder:
            if not measure(name, Path(folder)):
                missed.append(name)
    if missed:
        sys.exit(f"wrong or slower: {', '.join(missed)}")


if __name__ == "__main__":
    main()
