import json

import pytest

from support.command import anf
from support.corpus import CORPUS, ROOT, needs_corpus
from xdsl_anf import dialect, reports
from xdsl_anf.dialect.layers import Layers, is_within, phase_of
from xdsl_anf.driver import load, save
from xdsl_anf.transforms.analysis.selection import find_node, find_nodes

STEP, MODEL = ROOT / "examples/digits_step.ir", ROOT / "examples/digits.mindir"


def node_in(scope):
    op = dialect.PrimitiveOp("Neg")
    op.location = dialect.Provenance(scope=scope).to_location()
    return op


@pytest.mark.parametrize(
    ("scope", "layer", "phase"),
    [
        ("Default/layer3-Seq/1-Block/conv2-Conv2d", "layer3.1.conv2", "forward"),
        ("Default/conv1-Conv2d/Conv2D-op12", "conv1", "forward"),
        ("Default/network-WithLossCell/_backbone-Net/fc-Dense", "fc", "forward"),
        ("Default/f-Seq/1-_OutputTo16/_backbone-BatchNorm2d", "f.1", "forward"),
        ("Gradients/Default/head-Dense/gradMatMul", "head", "backward"),
        ("Gradients/Default/head-Dense/Grad_MatMul/MatMul-op0", "head", "backward"),
        ("Default/opt-AdamWeightDecay", "opt", "optimiser"),
        ("Default/编码器-编码/0-Dense", "编码器.0", "forward"),
        ("Default/Load-op0", None, "forward"),
        (None, None, None),
    ],
)
def test_a_scope_gives_the_layer_and_the_phase(scope, layer, phase):
    op = node_in(scope)
    assert (Layers().of(op), phase_of(op)) == (layer, phase)


def test_a_pattern_takes_the_layers_inside_too():
    assert is_within("layer1.0.conv", "layer1")
    assert is_within("layer1.0.conv", "layer?.0")
    assert is_within("layer1.0.conv", "*.conv")
    assert not is_within("layer10.conv", "layer1")
    assert not is_within(None, "*")


def test_a_gradient_is_in_the_layer_of_its_forward_node(tmp_path):
    """The file has both under the scope of one block."""
    module = load(STEP)
    save(module, tmp_path / "step.mlir")
    for each in (module, load(tmp_path / "step.mlir")):
        found = reports.find(each, primitive="BatchNormGrad").nodes
        assert [node.site.layer for node in found] == ["blocks.1.norm", "blocks.0.norm"]
        assert {node.site.phase for node in found} == {"backward"}


def test_a_shared_function_is_in_each_layer_that_calls_it():
    """The files have both uses of `ops.relu` under the scope of the first block."""

    def layers(file, primitive):
        found = reports.find(load(file), primitive=primitive).nodes
        return [node.site.layer for node in found]

    assert layers(MODEL, "ReLU") == layers(STEP, "ReLU") == ["blocks.0", "blocks.1"]
    assert layers(STEP, "ReluGrad") == ["blocks.1", "blocks.0"]


@needs_corpus
def test_equal_blocks_cost_the_same_though_they_share_their_functions():
    cost = reports.cost(load(CORPUS / "training/gpt_mixed_precision/21_validate.ir"))
    first, second = next(row for row in cost.rows if row.name == "blocks").rows
    assert first.macs == second.macs > 0


@needs_corpus
def test_a_wrapper_of_the_users_own_is_left_out_as_in_the_weights_names():
    module = load(CORPUS / "mindir/gpt_block_train/model.mindir")
    layers = {
        node.site.layer for node in reports.find(module, primitive="MatMul").nodes
    }
    assert {"blocks.0.qkv", "head"} <= layers


def test_a_layer_selects_its_nodes_or_stands_for_its_result():
    module = load(MODEL)
    assert len(find_nodes(module, "blocks.*.norm")) > 4
    assert find_node(module, "blocks.0").primitive.prim_name == "ReLU"
    assert "in blocks.1.conv" in str(reports.why(module, "blocks.1.conv"))
    with pytest.raises(reports.SelectionError, match="or a layer"):
        find_nodes(module, "blocks.2")


def found(*options):
    result = anf("find", STEP, *options, "--json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_find_meets_every_condition():
    (log,) = found("--primitive", "log")["nodes"]
    assert (log["site"]["layer"], log["site"]["file"]) == ("_loss_fn", "digits.py")
    assert "ops.log" in log["site"]["source"]
    assert (log["operands"], log["type"]) == (["F32[2, 10]"], "F32[2, 10]")
    line = f"digits.py:{log['site']['line']}"
    assert "Log" in found("--line", line)["primitives"]
    assert "Log" not in found("--line", line, "--phase", "backward")["primitives"]
    assert found("--layer", "stem", "--primitive", "Conv*")["primitives"] == {
        "Conv2D": 1,
        "Conv2DBackpropFilter": 1,
    }
    assert found("--dtype", "int32", "--phase", "optimiser")["primitives"] == {
        "AssignAdd": 1
    }
    assert found("--python")["nodes"] == []


def test_find_names_the_dtypes_that_there_are():
    result = anf("find", STEP, "--dtype", "half")
    assert result.exit_code == 2
    assert "F16 or Float16" in result.stderr


@needs_corpus
def test_find_lists_what_fell_back_to_python():
    module = load(CORPUS / "training/fallback/21_validate.ir")
    assert reports.find(module, python=True).primitives == {"PyExecute": 10}


def test_a_picture_folds_layers_and_keeps_their_order():
    dot = reports.draw(load(STEP), depth=1)
    for name in ("stem", "blocks", "blocks (backward)", "optimizer"):
        assert f'label="{name}\\n' in dot
    assert "UpdateState" not in dot
    assert 'label="blocks.1\\n' in reports.draw(load(STEP), depth=2)
    assert 'label="blocks.1.conv";' in reports.draw(load(MODEL))


def test_a_picture_may_be_around_many_nodes():
    dot = reports.draw(load(MODEL), around="Conv2D", nodes=5)
    assert dot.count("peripheries=2") == 3
