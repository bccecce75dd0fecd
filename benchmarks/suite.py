"""The measurements. Each yields rows: what, our figure, the peer's, and their ratio."""

import compileall
import lzma
import os
import re
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from eliminators import CONTEXT, SHARED, count_primitives, time_anf_dce, time_stock_dce
from shapes import SHAPES, layers
from timing import best_processes, best_time, median_pair, peak_allocation, run_process
from xdsl.parser import Parser

from xdsl_anf import dialect
from xdsl_anf.driver import to_text
from xdsl_anf.evaluator import run
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.transforms.dce import AnfDcePass
from xdsl_anf.transforms.simplify import AnfSimplifyPass

BIN = Path(sys.executable).parent
MINDSPORE_PYTHON = Path(
    os.environ.get("MINDSPORE_PYTHON", ".venv-mindspore/bin/python")
)


def compared(what, ours, peer, theirs):
    if theirs is None:
        return what, f"{ours:.3f} s", f"{peer}: skipped, not installed", ""
    return what, f"{ours:.3f} s", f"{peer}: {theirs:.3f} s", f"{ours / theirs:.3g}"


def eliminators(times):
    for ops in (30_000, 100_000):
        for peer, by_size in list(times.items())[1:]:
            what = f"`anf-dce`, func program of {ops:,} ops"
            yield compared(what, times["anf-dce"][ops], peer, by_size[ops])
    sample, stock = layers(30_000), times["xDSL dce"][30_000]
    for option in ("", "{specialize=true}"):
        ours = time_anf_dce(sample.module, sample.live, specialize=bool(option))
        what = f"`anf-dce{option}`, layers of 30,000 nodes"
        yield compared(what, ours, "xDSL dce on the func program", stock)


def real_dumps():
    for path in sorted(SHARED.glob("corpus/large/*.xz")):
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
    for name, shape in SHAPES.items():
        small, large = _read_and_prune(shape(5_000)), _read_and_prune(shape(50_000))
        what = f"read + `anf-dce`, {name} of 50,000 nodes"
        yield compared(what, large[0], "5,000 nodes", small[0])
        ours, peer = f"{large[1] / 1e6:.0f} MB", f"5,000 nodes: {small[1] / 1e6:.1f} MB"
        yield "… memory", ours, peer, f"{large[1] / small[1]:.3g}"
        small, large = _simplify(shape(5_000)), _simplify(shape(50_000))
        what = f"`anf-simplify`, {name} of 50,000 nodes"
        yield compared(what, large, "5,000 nodes", small)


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


def million_nodes():
    """A chain has a graph for every three nodes, which takes the most memory."""
    for name, nodes in (("layers", 1_000_000), ("chain", 100_000)):
        with tempfile.TemporaryDirectory() as folder:
            writer = Path(__file__).with_name("shapes.py")
            text = run_process([sys.executable, writer, name, nodes]).output
            (path := Path(folder, "large.dat")).write_text(text, encoding="utf-8")
            command = [
                BIN / "xdsl-opt",
                path,
                "-p",
                "anf-dce,anf-validate",
                "-t",
                "anf",
            ]
            job = run_process(command)
        assert 0 < job.output.count("::Add{") < 0.67 * text.count("::Add{")
        figures = f"{job.seconds:.0f} s, {job.peak_bytes / 1e9:.2f} GB"
        yield f"the main job, {name} of {nodes:,} nodes (one run)", figures, "", ""


_MINDSPORE_RUN = """
import sys, numpy as np, mindspore as ms
inputs = np.load(sys.argv[2])
cell = ms.nn.GraphCell(ms.load(sys.argv[1]))
np.savez(sys.argv[3], out0=cell(ms.Tensor(inputs["arg0"])).asnumpy())
"""


def running_a_model():
    """Both sides start from bytecode, as they do once pip has installed them."""
    compileall.compile_dir(
        Path(dialect.__file__).parents[1], quiet=2, rx=re.compile(r"/\.")
    )
    case = SHARED / "corpus/mindir/lenet"
    model, inputs = case / "model.mindir", case / "inputs.npz"
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder, "ours.npz"), Path(folder, "theirs.npz")]
        commands = [
            [BIN / "anf", "run", model, "--inputs", inputs, "--output", outputs[0]]
        ]
        if MINDSPORE_PYTHON.exists():
            commands.append(
                [MINDSPORE_PYTHON, "-c", _MINDSPORE_RUN, model, inputs, outputs[1]]
            )
        ours, *theirs = (process.seconds for process in best_processes(*commands))
        for output in outputs[: len(commands)]:
            expected = np.load(case / "expected.npz")["out0"]
            np.testing.assert_allclose(np.load(output)["out0"], expected, 1e-4, 1e-5)
    what = "`anf run` on LeNet, whole process"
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
