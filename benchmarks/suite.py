"""The measurements. Each yields rows: what, our figure, the peer's, and their ratio."""

import lzma
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from eliminators import (
    CONTEXT,
    ELIMINATORS,
    count_primitives,
    time_anf_dce,
    time_stock_dce,
)
from release import COMMIT, current, released
from shapes import SHAPES, layers
from timing import (
    MINDSPORE_PYTHON,
    QUICK,
    SHARED,
    best_processes,
    best_time,
    compared,
    median_pair,
    peak_allocation,
    scaled,
)
from xdsl.parser import Parser

from xdsl_anf.driver import to_text
from xdsl_anf.evaluator import run
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.transforms.dce import AnfDcePass
from xdsl_anf.transforms.simplify import AnfSimplifyPass


def eliminators():
    sizes = scaled(30_000), scaled(100_000)
    times = {name: {n: time(n) for n in sizes} for name, time in ELIMINATORS.items()}
    for ops in sizes:
        for peer, by_size in list(times.items())[1:]:
            what = f"`anf-dce`, func program of {ops:,} ops"
            yield compared(what, times["anf-dce"][ops], peer, by_size[ops])
    sample, stock = layers(sizes[0]), times["xDSL dce"][sizes[0]]
    for option in ("", "{specialize=true}"):
        ours = time_anf_dce(sample.module, sample.live, specialize=bool(option))
        what = f"`anf-dce{option}`, layers of {sizes[0]:,} nodes"
        yield compared(what, ours, "xDSL dce on the func program", stock)


def real_dumps():
    paths = sorted(SHARED.glob("corpus/large/*.xz"))
    for path in paths[1::8] if QUICK else paths:
        yield from _real_dump(path.stem, lzma.decompress(path.read_bytes()))


def _real_dump(name, content):
    format = name.rpartition(".")[2]
    reader = {"dat": read_dat, "ir": read_ir}[format]
    module = reader(content)
    mlir, text = str(module), to_text(module, format)

    def same_text(_, result):
        assert to_text(result, format) == text

    def same_size(_, result):
        assert count_primitives(result) == count_primitives(module)

    assert format == "ir" or text.encode() == content
    read = best_time(lambda _: reader(content), check=same_text)
    parse = best_time(lambda _: Parser(CONTEXT, mlir).parse_module(), check=same_size)
    yield compared(f"read {name}", read, "xDSL parser", parse)
    AnfDcePass().apply(CONTEXT, pruned := module.clone())
    ours = time_anf_dce(module, count_primitives(pruned))
    yield compared("… `anf-dce`", ours, "xDSL dce", time_stock_dce(module))
    printing = best_time(lambda _: to_text(module, format))
    yield compared(
        "… print", printing, "xDSL printer", best_time(lambda _: str(module))
    )


def growth():
    few, many = scaled(5_000), scaled(50_000)
    tenth = f"{few:,} nodes"
    for name, shape in SHAPES.items():
        small, large = _read_and_prune(shape(few)), _read_and_prune(shape(many))
        what = f"read + `anf-dce`, {name} of {many:,} nodes"
        yield compared(what, large[0], tenth, small[0])
        ours, peer = f"{large[1] / 1e6:.0f} MB", f"{tenth}: {small[1] / 1e6:.1f} MB"
        yield "… memory", ours, peer, f"{large[1] / small[1]:.3g}"
        small, large = _simplify(shape(few)), _simplify(shape(many))
        what = f"`anf-simplify`, {name} of {many:,} nodes"
        yield compared(what, large, tenth, small)


def _simplify(sample):
    def check(module, _):
        assert run(module, sample.inputs()).value[0] == sample.result

    return best_time(
        lambda module: AnfSimplifyPass().apply(CONTEXT, module),
        sample.module.clone,
        check,
    )


def _read_and_prune(sample):
    text = to_text(sample.module, "dat")

    def job(_=None):
        AnfDcePass().apply(CONTEXT, module := read_dat(text))
        return module

    def check(_, module):
        assert count_primitives(module) == sample.live
        assert run(module, sample.inputs()).value[0] == sample.result

    return best_time(job, check=check), peak_allocation(job)


_MINDSPORE_RUN = """
import sys, numpy as np, mindspore as ms
inputs = np.load(sys.argv[2])
cell = ms.nn.GraphCell(ms.load(sys.argv[1]))
np.savez(sys.argv[3], out0=cell(ms.Tensor(inputs["arg0"])).asnumpy())
"""


def running_a_model():
    case = SHARED / "corpus/mindir/lenet"
    model, inputs = case / "model.mindir", case / "inputs.npz"
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, f"{index}.npz") for index in range(3)]
        job = "anf", "run", model, "--inputs", inputs, "--output"
        commands = [current(*job, outputs[0]), released(*job, outputs[1])]
        if MINDSPORE_PYTHON.exists():
            commands.append(
                [MINDSPORE_PYTHON, "-c", _MINDSPORE_RUN, model, inputs, outputs[2]]
            )
        ours, before, *theirs = (run.seconds for run in best_processes(*commands))
        for output in outputs[: len(commands)]:
            expected = np.load(case / "expected.npz")["out0"]
            np.testing.assert_allclose(np.load(output)["out0"], expected, 1e-4, 1e-5)
    what = "`anf run` on LeNet, whole process"
    yield compared(what, ours, COMMIT, before)
    yield compared(what, ours, "MindSpore 2.10", theirs[0] if theirs else None)


def start_up():
    """Runs `xdsl-opt` in two mirrors of this environment, one without the package."""
    packages = list(Path(sysconfig.get_path("purelib")).iterdir())
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "plain.mlir")).write_text("%0 = arith.constant 1 : i32")
        commands = []
        for name in ("with", "without"):
            (mirror := Path(folder, name)).mkdir()
            for package in packages:
                if name == "with" or "xdsl_anf" not in package.name:
                    (mirror / package.name).symlink_to(package)
            code = (
                f"import site; site.addsitedir({str(mirror)!r})\n"
                "from xdsl.tools.xdsl_opt import main; main()"
            )
            commands.append([sys.executable, "-SP", "-c", code, path])
        ours, theirs = median_pair(*commands)
    assert ours.output == theirs.output
    what = "`xdsl-opt` on a file without the dialect"
    yield compared(what, ours.seconds, "without this package", theirs.seconds)
