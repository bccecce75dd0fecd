"""Whole models: names, control flow, checks, refusals, and the files on disk."""

import numpy as np
import onnx
import pytest

from support.case_programs import program_of
from support.command import anf
from support.corpus import ROOT
from support.mlir import parse
from support.onnx_models import export, operators_of, run_onnx
from support.onnx_rules import case, floats
from support.primitives import f32, i32
from xdsl_anf.dialect import FaultError, GraphOp, make_module
from xdsl_anf.driver import load, save, to_text
from xdsl_anf.evaluator import run
from xdsl_anf.formats.onnx import OPSETS
from xdsl_anf.printer.onnx import output
from xdsl_anf.transforms.builder import Builder, tensor_of

DIGITS = ROOT / "examples/digits.mindir"


def built(inputs, build):
    """A module whose entry gives `build(b, *parameters)`."""
    graph = GraphOp("main", [tensor_of(x.dtype, x.shape) for x in inputs])
    module, b = make_module([graph], graph), Builder.at_end(graph)
    b.finish(b.pack(build(b, *graph.arguments)))
    return module


def assert_agrees(module, path, *inputs):
    actual, expected = run_onnx(path, *inputs).values(), run(module, inputs).outputs
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


def image_for(path):
    dimensions = onnx.load(path).graph.input[0].type.tensor_type.shape.dim
    return floats(*(dimension.dim_value for dimension in dimensions))


def test_inputs_weights_and_layers_keep_their_names(tmp_path):
    module = load(DIGITS)
    before = to_text(module, "mlir")
    graph = onnx.load(export(module, tmp_path)).graph
    assert to_text(module, "mlir") == before
    assert [x.name for x in (*graph.input, *graph.output)] == ["image", "out0"]
    nodes = {node.name: list(node.input[1:]) for node in graph.node}
    assert nodes["head/Gemm"] == ["head.weight", "head.bias"]
    assert len(nodes["blocks.1.conv/Conv"]) == 2
    assert "BatchNormalization" not in {node.op_type for node in graph.node}


@pytest.mark.parametrize("opset", OPSETS)
def test_every_opset(opset, tmp_path):
    path = export(module := load(DIGITS), tmp_path, opset=opset)
    assert onnx.load(path).opset_import[0].version == opset
    assert_agrees(module, path, image_for(path))


def test_an_older_opset_gets_a_decomposition(tmp_path):
    module = program_of(case("GeLU", floats(3)))
    assert operators_of(export(module, tmp_path)) == ["Gelu"]
    assert "Tanh" in operators_of(export(module, tmp_path, opset=17))


def test_an_unknown_size_has_a_symbol(tmp_path):
    module = program_of(case("ReLU", floats(3, 2)), dynamic=True)
    shape = onnx.load(export(module, tmp_path)).graph.input[0].type.tensor_type.shape
    assert [(d.dim_param, d.dim_value) for d in shape.dim] == [
        ("arg0_dim0", 0),
        ("", 2),
    ]


def test_a_branch_in_a_loop(tmp_path):
    def collatz(b, start):
        def step(b, n, steps):
            following = b.cond(
                b.apply("Equal", b.apply("FloorMod", n, 2), 0),
                lambda b: b.apply("FloorDiv", n, 2),
                lambda b: b.apply("Add", b.apply("Mul", n, 3), 1),
            )
            return [following, b.apply("Add", steps, 1)]

        first = [start, b.constant(i32(0))]
        return b.while_loop(first, lambda b, n, _: b.apply("Greater", n, 1), step)

    path = export(built([i32(0)], collatz), tmp_path)
    assert "Loop" in operators_of(path)
    assert [run_onnx(path, i32(n))["out1"] for n in (1, 6, 27)] == [0, 8, 111]


def test_an_input_or_a_constant_may_be_a_result_twice(tmp_path):
    x = floats(2)
    module = built([x], lambda b, x: [x, x, b.constant(i32([7]))])
    assert_agrees(module, export(module, tmp_path), x)


def test_the_logarithm_of_a_small_probability(tmp_path):
    x = f32([-30, -12, 3])
    module = built([x], lambda b, x: b.apply("Log", b.apply("Sigmoid", x)))
    assert_agrees(module, export(module, tmp_path), x)


def test_a_raise_in_a_branch_stops_the_run(tmp_path):
    def checked(b, x):
        def fail(b):
            return b.apply("raise", "ValueError", "negative", result_type=x.type)

        return b.cond(b.apply("Less", x, 0), fail, lambda b: b.apply("Sqrt", x))

    path = export(built([f32(0)], checked), tmp_path)
    assert run_onnx(path, f32(9))["out0"] == 3
    with pytest.raises(Exception, match="raise"):
        run_onnx(path, f32(-9))


def test_check_numerics_stops_the_run(tmp_path):
    path = export(program_of(case("CheckNumerics", floats(2))), tmp_path)
    with pytest.raises(Exception, match="CheckNumerics"):
        run_onnx(path, f32([1, np.inf]))


def test_dropout_keeps_its_share(tmp_path):
    x = np.ones(4000, "f4")
    path = export(program_of(case("Dropout", x, 0.8)), tmp_path)
    y, mask = run_onnx(path, x).values()
    np.testing.assert_allclose(y, mask / 0.8)
    assert abs(mask.mean() - 0.8) < 0.05


def test_a_written_weight_can_be_fed_back(tmp_path):
    module = parse("""
      anf.graph @main(%x: tensor<f32>, %sum: !anf.ref<tensor<f32>, "sum", parameter>)
          attributes {defaults = #anf.tuple<#anf.tensor<10.0 : tensor<f32>>>} {
        %0 = anf.primitive "AssignAdd"(%sum, %x) : tensor<f32>
        %1 = anf.primitive "Neg"(%0) : tensor<f32>
        anf.return %1
      }""")
    path = export(module, tmp_path)
    first = run_onnx(path, f32(1))
    assert first == {"out0": -11, "sum.updated": 11}
    assert run_onnx(path, f32(2), sum=first["sum.updated"])["sum.updated"] == 13


def test_all_refusals_are_listed_and_no_file_is_replaced(tmp_path):
    def build(b, x):
        inverse = b.apply("MatrixInverse", x)
        return b.apply("Asinh", b.apply("MyOwn", inverse, result_type=x.type))

    (path := tmp_path / "model.onnx").write_text("old")
    with pytest.raises(FaultError) as error:
        save(built([floats(2, 2, dtype="f8")], build), path)
    assert [fault.message for fault in error.value.faults] == [
        "MatrixInverse has no ONNX form",
        "MyOwn has no ONNX form",
        "Asinh: onnxruntime has no Asinh for Float64",
    ]
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_weights_past_the_limit_go_in_a_data_file(tmp_path, monkeypatch):
    module = load(DIGITS)
    limit = export(module, tmp_path).stat().st_size - 1
    monkeypatch.setattr(output, "MAX_MESSAGE_BYTES", limit)
    path = export(module, tmp_path)
    assert sorted(x.name for x in tmp_path.iterdir()) == [
        "model.onnx",
        "model.onnx.data",
    ]
    assert_agrees(module, path, image_for(path))
    with pytest.raises(FaultError, match="under 2 GiB"):
        save(module, path, external_data=False)


def test_the_data_of_a_renamed_model_is_kept(tmp_path):
    module = load(DIGITS)
    export(module, tmp_path, external_data=True)
    renamed = export(module, tmp_path, external_data=True).rename(tmp_path / "old.onnx")
    export(module, tmp_path, external_data=True)
    data = sorted(path.name for path in tmp_path.glob("*.data"))
    assert data == ["model.onnx.2.data", "model.onnx.data"]
    assert_agrees(module, renamed, image_for(renamed))


def test_the_command(tmp_path):
    path = tmp_path / "model.onnx"
    assert anf("opt", DIGITS, "-o", path, "--opset", 17).exit_code == 0
    assert onnx.load(path).opset_import[0].version == 17
    assert "written, but not read" in anf("opt", path).stderr
    assert "13<=x" in anf("opt", DIGITS, "-o", path, "--opset", 9).stderr
    assert "--opset needs" in anf("opt", DIGITS, "--opset", 17).stderr
