"""Measures the peak memory that reading, optimising and writing a large model takes.

    python benchmarks/large_model_memory.py [--megabytes 500]

Each measurement is one `anf opt model.mindir -p anf-dce -o out.mindir`, in a process of
its own, and counts the interpreter too. It fails if one takes 3 times the model's size.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from timing import run_process
from xdsl.dialects.builtin import f32

from xdsl_anf.dialect import (
    ConstantOp,
    GraphOp,
    LoadOp,
    PrimitiveOp,
    RefType,
    ReturnOp,
    TensorAttr,
    U,
    make_module,
    tensor_type,
)
from xdsl_anf.printer.mindir import write_mindir

LIMIT = 3
MEGABYTE = 10**6


def write_model(path, size, count, external):
    """The sum of an input and `count` weights, which take `size` bytes together."""
    type = tensor_type(f32, [size // count // 4])
    refs = [RefType(type, f"w{index}", parameter=True) for index in range(count)]
    # Splats, so that this process stays small: a child inherits its peak.
    ones = TensorAttr(type, b"\0\0\x80\x3f")
    graph = GraphOp("sum", [type, *refs], weights=[ones] * count)
    total, *weights = graph.parameters
    graph.block.add_op(state := ConstantOp(U))
    for weight in weights:
        value = LoadOp([weight, state], type)
        total = PrimitiveOp("Add", [total, value], type)
        graph.block.add_ops([value, total])
    graph.block.add_op(ReturnOp(total))
    write_mindir(make_module([graph], graph), path, external=external)


def optimise(model, out):
    """The peak resident bytes and the CPU seconds that the command takes."""
    anf = Path(sys.executable).with_name("anf")
    process = run_process([anf, "opt", model, "-p", "anf-dce", "-o", out])
    return process.peak_bytes, process.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--megabytes", type=int, default=500)
    size = parser.parse_args().megabytes * MEGABYTE
    print("| weights | stored | peak MB | times the size | CPU s |")
    print("|---:|---|---:|---:|---:|")
    worst = 0
    for count, external in ((250, False), (250, True), (1, False)):
        with tempfile.TemporaryDirectory() as folder:
            model, out = Path(folder, "model.mindir"), Path(folder, "out.mindir")
            write_model(model, size, count, external)
            peak, seconds = optimise(model, out)
            assert sum(f.stat().st_size for f in Path(folder).glob("out.*")) > size
        worst = max(worst, peak / size)
        print(
            f"| {count} | {'externally' if external else 'in the model'}"
            f" | {peak / MEGABYTE:.0f} | {peak / size:.2f} | {seconds:.1f} |"
        )
    if worst >= LIMIT:
        sys.exit(f"the peak is {worst:.2f} times the size of the weights")


if __name__ == "__main__":
    main()
