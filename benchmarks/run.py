"""`make bench`: prints every measurement, or only those of the sections named.

`ANF_BENCH_REPEAT` is how many runs the best is taken from. `ANF_BENCH_QUICK=1` makes
the large programs a twentieth of their size, to see that a section works.
"""

import os
import platform
import sys
from importlib import import_module

from timing import SHARED

SECTIONS = {
    # These come first, as a child process counts its parent's peak of memory.
    "weights": "commands.external_weights",
    "million": "commands.million_nodes",
    "main": "commands.main_job",
    "diff": "commands.diff_stages",
    "explain": "commands.explain",
    "simplify": "zoo_models.simplify",
    "zoo": "zoo_models.running",
    "onnx": "onnx_export.rows",
    "eliminators": "suite.eliminators",
    "dumps": "suite.real_dumps",
    "growth": "suite.growth",
    "model": "suite.running_a_model",
    "export": "transformer_export.rows",
    "start-up": "suite.start_up",
}
"""The function that yields each one's rows."""


def main(names):
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"no section {min(unknown)}; there are {', '.join(SECTIONS)}")
    if not SHARED.is_dir():
        sys.exit("the benchmarks need the corpus, in ../shared")
    # NumPy's idle threads spin, which would count as CPU time.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print("| measurement | xdsl-anf | compared with | ratio |\n|---|--:|---|--:|")
    for name, function in SECTIONS.items():
        if name in names or not names:
            module, _, rows = function.partition(".")
            for row in getattr(import_module(module), rows)():
                print(f"| {' | '.join(row)} |", flush=True)
    machine = f"{platform.machine()} {platform.system()}, {os.cpu_count()} cores"
    print(f"\nMeasured on {machine}, with Python {platform.python_version()}.")


if __name__ == "__main__":
    main(sys.argv[1:])
