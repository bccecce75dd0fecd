"""`make bench`: measures everything, and rewrites the table and the plot in docs/.

Name some sections to print only those and write nothing.
"""

import os
import platform
import re
import sys
from functools import cache
from pathlib import Path

import onnx_export
import suite
import transformer_export
from eliminators import ELIMINATORS, SHARED

DOCS = Path(__file__).resolve().parents[1] / "docs"
SIZES = (3_000, 10_000, 30_000, 100_000)


@cache
def eliminator_times():
    return {name: {n: time(n) for n in SIZES} for name, time in ELIMINATORS.items()}


SECTIONS = {
    # First, as a child process counts its parent's peak of memory as its own.
    "million": suite.million_nodes,
    "eliminators": lambda: suite.eliminators(eliminator_times()),
    "dumps": suite.real_dumps,
    "growth": suite.growth,
    "model": suite.running_a_model,
    "export": transformer_export.rows,
    "onnx": onnx_export.rows,
    "start-up": suite.start_up,
}


def plot(path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    for (name, times), marker in zip(eliminator_times().items(), "os^D", strict=True):
        if None not in times.values():
            axes.loglog(list(times), list(times.values()), marker=marker, label=name)
    axes.set(xlabel="ops in the program, half of them dead", ylabel="CPU seconds")
    axes.set_xticks(SIZES, [f"{size:,}" for size in SIZES])
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def main(names):
    if not SHARED.is_dir():
        sys.exit("the benchmarks need the corpus, in ../shared")
    lines = ["| measurement | xdsl-anf | compared with | ratio |", "|---|--:|---|--:|"]
    for name in names or SECTIONS:
        for row in SECTIONS[name]():
            lines.append(f"| {' | '.join(row)} |")
            print(lines[-1], flush=True)
    if names:
        return
    machine = f"{platform.machine()} {platform.system()}, {os.cpu_count()} cores"
    lines += ["", f"Measured on {machine}, with Python {platform.python_version()}."]
    page = DOCS / "performance.md"
    table = "<!-- table -->\n" + "\n".join(lines) + "\n<!-- end of table -->"
    old = re.compile("<!-- table -->.*<!-- end of table -->", re.DOTALL)
    page.write_text(old.sub(table, page.read_text(encoding="utf-8")), encoding="utf-8")
    plot(DOCS / "performance.png")


if __name__ == "__main__":
    main(sys.argv[1:])
