"""MindSpore compiles our programs, and we read, run and rewrite what it leaves."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from support.comparing import assert_same, interpret
from support.corpus import ROOT
from support.counting import kernel_count
from support.mlir import run_passes
from support.models import EXAMPLE, written
from support.real_mindspore import MindSporeError, Outcome, compile_program, run_model
from xdsl_anf.dialect import TensorAttr, TupleAttr, entry_of, error_text_of
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reader.mindir import read_mindir
from xdsl_anf.transforms.validate import find_faults

SOURCE = Path(__file__).with_name("programs.py")
ORDINARY = [
    "branches",
    "nested_loops",
    "closures",
    "layers",
    "effects",
    "training_step",
]
WASTEFUL = ["example", "dead_in_recursion", "dead_beside_effects"]


@dataclass
class Compiled:
    name: str
    folder: Path
    inputs: list
    weights: dict
    outcome: Outcome

    def dump(self, stage):
        """The dump of a frontend stage, given the weights that it leaves out."""
        (path,) = self.folder.glob(f"dumps/[0-9][0-9]_{stage}_[0-9]*.ir")
        module = read_ir(path.read_bytes(), path.name)
        entry = entry_of(module)
        keys = [p.type.key.data for p in entry.parameters[len(self.inputs) :]]
        if keys:
            arrays = (self.weights[key] for key in keys)
            entry.defaults = TupleAttr(map(TensorAttr.from_numpy, arrays))
        return module

    def export(self):
        return read_mindir(self.folder / "model.mindir")

    def check_our_run(self, module):
        ours = interpret(module, self.inputs)
        ours.weights = self.weights | ours.weights
        assert_same(ours, self.outcome)

    def check_in_mindspore(self, path):
        outcome = run_model(path, self.inputs)
        outcome.weights = self.weights | outcome.weights
        assert_same(outcome, self.outcome)
        assert outcome.printed.count("the level rose") == (self.name == "effects")


@pytest.fixture(scope="module", params=[*ORDINARY, *WASTEFUL])
def program(request, tmp_path_factory):
    name = request.param
    source = ROOT / "examples/dead_tuple.py" if name == "example" else SOURCE
    folder = tmp_path_factory.mktemp(name)
    return Compiled(name, folder, *compile_program(source, name, folder))


def test_every_stage_loads(program):
    patterns = ("dumps/[0-9][0-9]_*.ir", "dumps/graph_build_*.ir")
    paths = [path for pattern in patterns for path in program.folder.glob(pattern)]
    assert len(paths) > 20
    for path in paths:
        run_passes(read_ir(path.read_bytes(), path.name), "anf-dce")


def test_only_the_finished_graph_is_valid(program):
    assert find_faults(program.dump("bootstrap"))
    assert not find_faults(program.dump("validate"))
    assert not find_faults(program.export())


def test_we_compute_what_mindspore_does(program):
    for module in (program.dump("validate"), program.export()):
        program.check_our_run(module)
        program.check_our_run(run_passes(module, "anf-dce"))


@pytest.mark.parametrize("passes", ["anf-dce", "anf-dce,canonicalize,cse"])
def test_mindspore_runs_the_optimised_export(program, passes, tmp_path):
    program.check_in_mindspore(written(run_passes(program.export(), passes), tmp_path))


def test_mindspore_runs_a_model_made_from_its_dump(program, tmp_path):
    program.check_in_mindspore(written(program.dump("validate"), tmp_path))


def test_only_wasteful_programs_lose_kernels(program):
    module = program.export()
    before = kernel_count(module)
    after = kernel_count(run_passes(module, "anf-dce"))
    assert after < before if program.name in WASTEFUL else after == before


def test_the_committed_example_is_what_its_source_exports(tmp_path):
    source = EXAMPLE.with_suffix(".py")
    inputs, _, outcome = compile_program(source, "example", tmp_path)
    assert np.any(outcome.outputs[0] != inputs[0])
    assert_same(run_model(EXAMPLE, inputs), outcome)
    fresh = read_mindir(tmp_path / "model.mindir")
    assert kernel_count(read_mindir(EXAMPLE)) == kernel_count(fresh)


def test_a_failed_compilation_leaves_a_dump_with_its_error(tmp_path):
    with pytest.raises(MindSporeError, match="MatMul"):
        compile_program(SOURCE, "mismatched", tmp_path)
    (path,) = tmp_path.rglob("analyze_fail.ir")
    module = read_ir(path.read_bytes(), path.name)
    assert "MatMul" in error_text_of(module)
    assert find_faults(module)
