import json

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model

from support.command import anf
from support.mlir import parse
from xdsl_anf.dialect import FaultError
from xdsl_anf.driver import save, to_text
from xdsl_anf.reports import compare

VECTOR = "tensor<2xf32>"


def network(a="[1.0, 2.0]", b="[3.0, 4.0]", first="Mul", inner=""):
    """`tanh(x * a) * b`, with a layer for each."""
    weights = ", ".join(f"#anf.tensor<{data} : {VECTOR}>" for data in (a, b))
    return parse(f"""
    anf.graph @main(%x: {VECTOR}, %a: !anf.ref<{VECTOR}, "one.w">,
        %b: !anf.ref<{VECTOR}, "two.w">)
        attributes {{defaults = #anf.tuple<{weights}>}} {{
      %h = anf.primitive "{first}"(%x, %a) loc(fused["scope:Default/one-Scale"])
      {inner or '%g = anf.primitive "Identity"(%h)'}
      %t = anf.primitive "Tanh"(%g) loc(fused["scope:Default/act-Tanh"])
      %y = anf.primitive "Mul"(%t, %b) loc(fused["scope:Default/two-Scale"])
      anf.return %y
    }}""")


def test_equal_models_agree():
    report = compare(network(), network())
    assert (report.same, report.outputs[0].max_error) == (True, 0)


@pytest.mark.parametrize(("changed", "layer"), [("a", "one"), ("b", "two")])
def test_a_changed_weight_is_found_in_its_layer(changed, layer):
    report = compare(network(), network(**{changed: "[1.0, 7.0]"}))
    assert (report.same, report.departure.second.layer) == (False, layer)


def test_a_difference_that_heals_is_not_blamed():
    negated = {"a": "[-1.0, -2.0]", "inner": '%g = anf.primitive "Neg"(%h)'}
    assert compare(network(), network(**negated)).same
    report = compare(network(), network(**negated, b="[3.0, 5.0]"))
    assert report.departure.second.layer == "two"


def test_the_tolerance_and_the_inputs_can_be_given():
    pair = network(), network(b="[3.0, 4.01]")
    assert not compare(*pair).same
    assert compare(*pair, rtol=0.01).same
    assert compare(*pair, {"x": np.float32([1, 0])}).same
    assert compare(*pair, weights={"two.w": np.float32([5, 6])}).same
    with pytest.raises(FaultError, match="unexpected input y"):
        compare(*pair, {"y": 1})


def test_a_dump_borrows_the_weights_that_it_lacks():
    assert compare(network("?", "?"), network()).same
    assert compare(network("?", "?"), network("?", "?")).same
    assert not compare(network("?", "?"), network("?", "?", first="Add")).same


def test_a_nan_on_one_side_differs_and_is_valid_json():
    other = network(inner='%n = anf.primitive "Neg"(%h)\n%g = anf.primitive "Log"(%n)')
    report = json.loads(compare(network(), other).to_json(), parse_constant=pytest.fail)
    assert (report["same"], report["outputs"][0]["max_error"]) == (False, None)


def write_onnx(path, b):
    x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, ["n"]) for n in "xy")
    nodes = [
        helper.make_node("Mul", ["x", "a"], ["h"]),
        helper.make_node("Tanh", ["h"], ["t"]),
        helper.make_node("Mul", ["t", "b"], ["y"]),
    ]
    weights = [
        numpy_helper.from_array(np.float32(data), name)
        for name, data in (("a", [1, 2]), ("b", b))
    ]
    graph = helper.make_graph(nodes, "g", [x], [y], weights)
    opsets = [helper.make_opsetid("", 17)]
    save_model(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def test_exit_codes_with_onnx_on_either_side(tmp_path):
    save(network(), model := tmp_path / "m.mlir")
    save(network("?", "?"), dump := tmp_path / "dump.mlir")
    right = write_onnx(tmp_path / "right.onnx", [3, 4])
    wrong = write_onnx(tmp_path / "wrong.onnx", [3, 5])
    (broken := tmp_path / "broken.onnx").write_text("no model")
    for a, b, code in (
        (model, right, 0),
        (right, model, 0),
        (model, wrong, 1),
        (right, wrong, 1),
        (model, broken, 2),
        (dump, right, 2),
    ):
        result = anf("compare", a, b)
        assert result.exit_code == code, result.stderr
    assert "give a checkpoint" in result.stderr


def test_a_rewritten_stretch_that_ends_in_the_same_value_is_not_blamed():
    def program(body, scale):
        return parse(f"""anf.graph @main(%x: tensor<64xf32>) {{
          %two = anf.constant 2.0 : f32
          %scale = anf.constant {scale} : f32
          {body}
          %y = anf.primitive "Muls"(%h, %scale)
          anf.return %y
        }}""")

    plain = '%n = anf.primitive "Neg"(%x)\n%h = anf.primitive "Muls"(%n, %two)'
    moved = """%d = anf.primitive "Add"(%x, %x)
      %n = anf.primitive "Neg"(%d)
      %h = anf.primitive "Identity"(%n)"""
    report = compare(program(plain, 3.0), program(moved, 4.0))
    assert report.departure.second.node == "%y = Muls"


def test_a_small_element_of_a_large_result_may_have_its_rounding_error():
    pair = network(b="[100.0, 0.001]"), network(b="[100.0, 0.002]")
    assert compare(*pair).same
    assert not compare(*pair, atol=1e-5).same


def test_the_layer_is_found_in_an_onnx_export(tmp_path):
    def wide(**weights):
        text = to_text(network(**{"a": "2.0", "b": "3.0"} | weights), "mlir")
        return parse(text.replace(VECTOR, "tensor<32xf32>"))

    save(wide(), exported := tmp_path / "m.onnx")
    assert compare(wide(), exported).same
    assert compare(wide(a="2.5"), exported).departure.second.layer == "one"
    assert compare(exported, wide(b="2.5")).departure.first.layer == "two"


@pytest.mark.parametrize(("x", "same"), [([0, 0], True), ([1, 2], False)])
def test_written_weights_are_compared_by_name(x, same, tmp_path):
    def step(name):
        return parse(f"""anf.graph @main(%x: {VECTOR}, %w: !anf.ref<{VECTOR}, "w">) {{
          %u = anf.constant #anf.u
          %a = anf.primitive "{name}"(%w, %x, %u)
          %after = anf.update_state(%u, %a) : !anf.umonad
          %r = anf.depend(%x, %after)
          anf.return %r
        }}""")

    save(step("AssignAdd"), exported := tmp_path / "m.onnx")
    report = compare(step("AssignSub"), exported, [np.float32(x)])
    assert [(o.name, o.within) for o in report.outputs] == [("out0", True), ("w", same)]
