"""Takes real compiler output through every reader, pass, writer and exporter."""

import lzma
import re

import pytest

from support.linalg_runners import entry_function, run_with_mlir
from support.mlir import run_passes
from support.mlir_opt import needs_mlir_opt
from support.onnx_models import export, run_onnx, session_of
from support.samples import SAMPLES
from xdsl_anf import reports
from xdsl_anf.dialect import FaultError
from xdsl_anf.driver import load, save
from xdsl_anf.driver.universe import UNIVERSE
from xdsl_anf.formats.onnx import UPDATED

# The results are checked after each pass of a pipeline.
PIPELINES = [
    "anf-dce anf-simplify",
    "anf-infer anf-dce{specialize=true} canonicalize cse anf-sink anf-inline anf-fold"
    " anf-upgrade anf-erase-state anf-thread-state anf-freeze anf-to-mindspore",
]

# Before the compiler has expanded it, a gradient cannot be run or exported.
UNEXPANDED = [sample for sample in SAMPLES if "training/early" in str(sample)]
RUNNABLE = [sample for sample in SAMPLES if sample not in UNEXPANDED]


def over(samples):
    return pytest.mark.parametrize("sample", samples, ids=str)


def computations(module):
    """A writer may add the others, to keep effects in their order."""
    counts = reports.stats(module).primitives
    others = ("Depend", "MakeTuple", "TupleGetItem")
    return {name: count for name, count in counts.items() if name not in others}


@over(RUNNABLE)
def test_every_pass_keeps_the_results(sample):
    sample.check_run(sample.load())
    for pipeline in PIPELINES:
        module = sample.load()
        for name in pipeline.split():
            print("after", name)
            sample.check_run(run_passes(module, name))


def test_no_pass_is_left_out():
    apart = ["anf-cut", "anf-validate", "convert-anf-to-linalg", "convert-to-anf"]
    assert UNIVERSE.all_passes.keys() <= {*" ".join(PIPELINES).split(), *apart}


@over([sample for sample in SAMPLES if "early" not in str(sample)])
def test_a_final_stage_is_valid(sample):
    run_passes(sample.load(), "anf-validate")


@over(
    [sample for sample in SAMPLES if re.search("_network/(final|model)", str(sample))]
)
def test_the_parts_of_a_cut_give_the_results(sample):
    arrays = sample.inputs
    for side in ("outputs", "inputs"):
        part = run_passes(sample.load(), f"anf-cut{{{side}=pool}}")
        arrays = sample.run(part, arrays).outputs
    sample.check(arrays, {})


@over(SAMPLES)
def test_a_dump_reads_back(sample, tmp_path):
    module = sample.load()
    for suffix in ("dat", "ir"):
        save(module, path := tmp_path / f"out.{suffix}")
        copy = load(path)
        assert computations(copy) == computations(module)
        if sample in RUNNABLE and "mindspore" in str(sample):
            sample.check_run(copy)


@over(RUNNABLE)
def test_what_is_saved_gives_the_results(sample, tmp_path):
    module = run_passes(sample.load(), "anf-simplify")
    save(module, tmp_path / "out.mlir")
    sample.check_run(load(tmp_path / "out.mlir"))
    if sample.lacks_weights:
        with pytest.raises(FaultError, match="no data"):
            save(module, tmp_path / "out.mindir")
    else:
        save(module, tmp_path / "out.mindir")
        sample.check_run(load(tmp_path / "out.mindir"))


@over(RUNNABLE)
def test_onnxruntime_gives_the_results(sample, tmp_path):
    path = export(sample.load(), tmp_path)
    weights = sample.arrays("weights")
    names = [spec.name for spec in session_of(path).get_inputs()]
    lacking = [weights[name] for name in names[len(sample.inputs) :]]
    results = run_onnx(path, *sample.inputs, *lacking)
    written = {name: results.pop(name + UPDATED, x) for name, x in weights.items()}
    sample.check(results.values(), written)


def weight_names(attributes):
    """Of those arguments or results of a function that are weights."""
    names = (each.data.get("anf.weight") for each in attributes or ())
    return [name.data for name in names if name is not None]


@needs_mlir_opt
def test_mlir_runner_gives_the_results(subtests):
    programs = []
    for sample in RUNNABLE:
        module = run_passes(sample.load(), "convert-anf-to-linalg")
        names = weight_names(entry_function(module).arg_attrs)
        weights = [sample.arrays("weights")[name] for name in names]
        programs.append((module, sample.inputs + weights))
    results = run_with_mlir(programs)
    for sample, (module, _), arrays in zip(RUNNABLE, programs, results, strict=True):
        written = weight_names(entry_function(module).res_attrs)
        count = len(arrays) - len(written)
        with subtests.test(str(sample)):
            sample.check(
                arrays[:count], dict(zip(written, arrays[count:], strict=True))
            )


@over(UNEXPANDED)
def test_an_unexpanded_gradient_is_refused(sample, tmp_path):
    module = run_passes(sample.load(), "anf-simplify")
    with pytest.raises(FaultError, match=r"\bJ\b"):
        export(module, tmp_path)


def test_no_sample_holds_an_absolute_path():
    assert len(SAMPLES) > 20
    for sample in SAMPLES:
        data = sample.path.read_bytes()
        data = lzma.decompress(data) if sample.path.suffix == ".xz" else data
        assert not re.findall(rb'[ "]/\S+\.py\b', data), sample
