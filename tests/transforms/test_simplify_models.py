"""`anf-simplify` and `anf-cut` on real models. `make test-simplify` runs them all."""

import os

import numpy as np
import pytest

from support import zoo
from support.command import anf
from support.corpus import ROOT, needs_corpus
from support.mlir import parse, run_passes
from support.tensor_programs import assert_identical
from xdsl_anf.dialect import FaultError, entry_of
from xdsl_anf.dialect.layers import Layers
from xdsl_anf.dialect.weights import weight_of
from xdsl_anf.driver import load, save
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.primitives.matching import definition_of
from xdsl_anf.reports.changes import NodeChanges
from xdsl_anf.reports.stats import stats, weight_types
from xdsl_anf.transforms.analysis.selection import SelectionError

MODELS = zoo.NAMES if os.environ.get("ANF_WHOLE_SUITE") else ["resnet18"]
DIGITS = ROOT / "examples" / "digits.mindir"


def name_of(subject):
    return getattr(definition_of(subject), "name", "")


def weights_in(module):
    return {weight_of(value) for value in weight_types(module)}


@needs_corpus
@pytest.mark.parametrize("name", MODELS)
def test_nothing_is_left_that_could_go(name, tmp_path):
    module = run_passes(load(zoo.fill(name, tmp_path)), "anf-simplify")
    once = list(module.walk())
    for op in entry_of(module).nodes():
        own, source = name_of(op), op.operands[0]
        assert own not in ("Load", "UpdateState", "Depend")
        assert not own.startswith("Inplace")
        assert own not in ("Reshape", "Transpose") or name_of(source) != own
        if own == "BatchNorm" and source.has_one_use():
            assert name_of(source) not in ("Conv2D", "MatMul", "BiasAdd")
    assert list(run_passes(module, "anf-simplify").walk()) == once


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    return zoo.fill("resnet18", tmp_path_factory.mktemp("resnet"))


@needs_corpus
def test_a_simplified_model_keeps_its_result_names_and_layers(resnet, tmp_path):
    module = load(resnet)
    names = {weight.name for weight in weights_in(module)}
    weights = weights_in(run_passes(module, "anf-simplify"))
    assert {("conv1.weight", True), ("classifier.weight", False)} < weights
    assert {weight.name for weight in weights} < names
    layers = Layers()
    last = [op for op in entry_of(module).nodes() if name_of(op) == "ReLU"][-1]
    assert layers.of(last).startswith("layer4.1")

    save(module, path := tmp_path / "small.mindir", external_data=True)
    assert path.stat().st_size < 100_000
    written = load(path)
    assert weights_in(written) == weights
    zoo.assert_right("resnet18", run(written, zoo.inputs(resnet)).outputs)


@needs_corpus
def test_the_parts_of_a_cut_compose_to_the_whole(resnet):
    head = run_passes(load(resnet), "anf-cut{outputs=layer2}")
    tail = run_passes(load(resnet), "anf-cut{inputs=layer2}")
    assert weights_in(head) | weights_in(tail) == weights_in(load(resnet))
    assert not weights_in(head) & weights_in(tail)
    middle = run(head, zoo.inputs(resnet)).outputs
    zoo.assert_right("resnet18", run(tail, middle).outputs)


@pytest.mark.parametrize("suffix", [".mindir", ".mlir", ".ir"])
def test_a_checkpoint_over_frozen_weights_is_refused(suffix, tmp_path):
    path, checkpoint = tmp_path / f"frozen{suffix}", DIGITS.with_suffix(".ckpt")
    assert anf("opt", DIGITS, "-p", "anf-simplify", "-o", path).exit_code == 0
    result = anf("run", path, "--random", "--weights", checkpoint)
    assert result.exit_code == 1
    assert "where no checkpoint can reach" in result.stderr


def test_without_freezing_a_checkpoint_still_loads(tmp_path):
    path, checkpoint = tmp_path / "open.mindir", DIGITS.with_suffix(".ckpt")
    anf("opt", DIGITS, "-p", "anf-simplify{freeze=false}", "-o", path)
    assert stats(load(path)).weights == stats(load(DIGITS)).weights
    assert anf("run", path, "--random", "--weights", checkpoint).exit_code == 0


NESTED = """
anf.graph @main(%x: tensor<f32>, %w: !anf.ref<tensor<f32>, "w", parameter>)
    attributes {defaults = #anf.tuple<#anf.tensor<3.0 : tensor<f32>>>} {
  %inner = anf.closure @inner[%w]
  %y = anf.call %inner(%x) : tensor<f32>
  %z = anf.primitive "Neg"(%y) : tensor<f32>
  anf.return %z
}
anf.graph private @inner[%w: !anf.ref<tensor<f32>, "w", parameter>](%x: tensor<f32>) {
  %a = anf.primitive "Abs"(%x) : tensor<f32>
  %b = anf.primitive "Mul"(%a, %w) : tensor<f32>
  anf.return %b
}"""


def test_a_cut_inside_a_graph_keeps_the_data_of_its_weights():
    part = run_passes(parse(NESTED), "anf-cut{inputs=Abs}")
    assert_identical(run(part, [np.float32(-2)]).outputs, [np.array(-6, np.float32)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "needs inputs or outputs"),
        ("{inputs=Abs outputs=Neg}", "run anf-inline first"),
        ("{inputs=Mul outputs=Abs}", "no output of the cut depends on this input"),
        ("{outputs=Exp}", "no node is called 'Exp'"),
    ],
)
def test_a_cut_that_cannot_be_made_says_why(options, message):
    with pytest.raises((FaultError, SelectionError), match=message):
        run_passes(parse(NESTED), f"anf-cut{options}")


def test_the_table_lists_the_greatest_change_first():
    table = NodeChanges({"Conv2D": 2, "ReLU": 1, "Load": 9}, {"Conv2D": 2, "Add": 1})
    assert [line.split() for line in str(table).splitlines()] == [
        ["before", "after"],
        ["Load", "9", "0"],
        ["ReLU", "1", "0"],
        ["Add", "0", "1"],
        ["others", "2", "2"],
        ["all", "nodes", "12", "3"],
    ]


def test_the_table_is_only_for_a_terminal(monkeypatch, tmp_path):
    command = "opt", DIGITS, "-p", "anf-simplify", "-o", tmp_path / "out.mindir"
    assert "all nodes" not in anf(*command).output
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda _: True)
    assert "all nodes" in anf(*command).stderr
