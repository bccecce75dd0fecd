import json

import pytest

from support import zoo
from support.command import anf
from support.corpus import ROOT, needs_corpus
from support.mlir import parse
from xdsl_anf import reports
from xdsl_anf.driver import load

STEM, BLOCK, HEAD = 2 * 8 * 4 * 4 * 9, 2 * 8 * 4 * 4 * 8 * 9, 2 * 10 * 128


def test_the_layers_of_a_model():
    result = anf("cost", ROOT / "examples/digits.mindir", "--json")
    cost = json.loads(result.stdout)
    assert cost["macs"] == STEM + 2 * BLOCK + HEAD
    assert cost["parameters"] == 72 + 2 * (576 + 4 * 8) + 1290
    rows = {row["name"]: row for row in cost["rows"]}
    assert [row["macs"] for row in rows["blocks"]["rows"]] == [BLOCK, BLOCK]
    assert cost["uncounted"] == []


def test_gradients_count_for_their_own_layers():
    cost = reports.cost(load(ROOT / "examples/digits_step.ir"), depth=1)
    macs = {row.name: row.macs for row in cost.rows if row.macs}
    # Nothing needs the gradient of the image.
    assert macs == {"stem": 2 * STEM, "blocks": 6 * BLOCK, "head": 3 * HEAD}
    assert cost.macs_by_phase["forward"] == STEM + 2 * BLOCK + HEAD
    by_line = reports.cost(load(ROOT / "examples/digits_step.ir"), by="line")
    assert "self.conv(x)" in by_line.rows[0].source
    assert by_line.macs == cost.macs


def product(result, x, size=4):
    return f'%{result} = anf.primitive "MatMul"(%{x}, %{x}) : tensor<{size}x{size}xf32>'


def test_each_call_counts_and_a_branch_counts_as_its_costliest_arm():
    module = parse(f"""
    anf.graph @main(%c: i1, %x: tensor<4x4xf32>) {{
      %one = anf.closure @one
      %two = anf.closure @two
      %arm = anf.switch(%c, %one, %two)
      %y = anf.call %arm(%x) : tensor<4x4xf32>
      %z = anf.call %one(%y) : tensor<4x4xf32>
      anf.return %z
    }}
    anf.graph private @one(%x: tensor<4x4xf32>) {{
      {product("y", "x")}
      anf.return %y
    }}
    anf.graph private @two(%x: tensor<4x4xf32>) {{
      %one = anf.closure @one
      {product("y", "x")}
      %z = anf.call %one(%y) : tensor<4x4xf32>
      anf.return %z
    }}""")
    assert reports.cost(module).macs == 3 * 64


def test_an_einsum_of_two_operands():
    module = parse("""
    anf.graph @main(%x: tensor<5x2x3xf32>, %y: tensor<3x7xf32>) {
      %xs = anf.make_tuple(%x, %y) : tuple<tensor<5x2x3xf32>, tensor<3x7xf32>>
      %z = anf.primitive "Einsum"(%xs) [equation = "bij,jk->bik"] : tensor<5x2x7xf32>
      anf.return %z
    }""")
    assert reports.cost(module).macs == 5 * 2 * 3 * 7


def test_a_loop_is_shown_per_round():
    cost = reports.cost(load(ROOT / "examples/dead_tuple.mindir"))
    assert [loop.macs for loop in cost.loops] == [cost.macs] == [32]
    assert "32 MACs" in str(cost).split("Loop")[1]


def test_the_peak_frees_a_result_after_its_last_use_through_a_tuple():
    def peak(last):
        return reports.cost(
            parse(f"""
        anf.graph @main(%x: tensor<4x4xf32>) {{
          {product("a", "x")}
          %t = anf.make_tuple(%a) : tuple<tensor<4x4xf32>>
          {product("b", "a")}
          {product("c", "b")}
          %r = anf.make_tuple({last})
          anf.return %r
        }}""")
        ).peak_bytes

    assert (peak("%c"), peak("%c, %t")) == (3 * 64, 4 * 64)


def test_what_cannot_be_counted_is_listed():
    module = parse("""
    anf.graph @main(%x: tensor<?x4xf32>, %w: tensor<4x4xf32>, %f) {
      %y = anf.primitive "MatMul"(%x, %w) : tensor<?x4xf32>
      %z = anf.primitive "Mine"(%w) : tensor<4x4xf32>
      %r = anf.call %f(%y, %z)
      anf.return %r
    }""")
    cost = reports.cost(module)
    assert [node.primitive for node in cost.uncounted] == ["MatMul", "Mine", "call"]
    assert "known only at run time" in str(cost)


@needs_corpus
@pytest.mark.parametrize("name", zoo.NAMES)
def test_the_zoo_costs_what_its_onnx_exports_do(name, tmp_path):
    cost = reports.cost(load(zoo.fill(name, tmp_path)))
    assert not cost.uncounted
    if macs := zoo.case(name).get("macs"):
        assert cost.macs == pytest.approx(macs, rel=0.01)
    if name == "resnet18":
        assert "1.81 G" in str(cost)
