"""The pass as a whole: entries, effects, refusals, locations, size and the hook."""

import numpy as np
import pytest

from support.corpus import ROOT
from support.dat_dumps import dat_text
from support.lowering import lowered, outputs_of
from support.mlir import context, parse, run_passes, show
from xdsl_anf.dialect import FaultError, PrimitiveOp, entry_of, graphs_of
from xdsl_anf.evaluator import run
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.mlir import read_mlir
from xdsl_anf.transforms.lowering import Lowerings, convert_to_anf


def functions(*heads):
    return "\n".join(f"func.func {head}() {{ return }}" for head in heads)


@pytest.mark.parametrize(
    ("heads", "option", "entry"),
    [
        (("@f", "@main"), None, "main"),
        (("private @f", "@forward"), None, "forward"),
        (("private @f", "@main"), "f", "f"),
        (('@"a b%"',), None, "a b%"),
    ],
)
def test_entry(heads, option, entry):
    graph = entry_of(lowered(functions(*heads), entry=option))
    assert (graph.graph_name, graph.is_public) == (entry, True)


def test_an_unclear_entry_is_an_error():
    with pytest.raises(FaultError, match=r"@f, @g.*entry="):
        lowered(functions("@f", "@g"))
    with pytest.raises(FaultError, match="@h is not a function"):
        lowered(functions("@f"), entry="h")


CHECKED = """
func.func @positive(%x: i32) {
  %zero = arith.constant 0 : i32
  %ok = arith.cmpi sgt, %x, %zero : i32
  cf.assert %ok, "x must be positive"
  return
}
func.func @main(%x: i32, %n: i32) -> i32 {
  %one = arith.constant 1 : i32
  scf.for %i = %one to %n step %one : i32 {
    %left = arith.subi %x, %i : i32
    func.call @positive(%left) : (i32) -> ()
  }
  %ok = arith.cmpi ne, %x, %n : i32
  cf.assert %ok, "x and n must differ"
  return %x : i32
}"""


@pytest.mark.parametrize(
    "passes", ["anf-validate", "anf-dce,canonicalize,cse,anf-infer"]
)
def test_assertions_run_in_order(passes):
    module = run_passes(lowered(CHECKED), passes)
    assert run(module, [np.array(9, "i4"), np.array(3, "i4")]).outputs == [9]
    for x, n, message in (
        (1, 1, "must differ"),
        (0, 2, "positive"),
        (2, 5, "positive"),
    ):
        with pytest.raises(FaultError, match=message):
            run(module, [np.array(x, "i4"), np.array(n, "i4")])
    assert len(graphs_of(module)["positive"].parameters) == 1
    again = run_passes(read_dat(dat_text(module)), "anf-validate")
    assert show(again).count('"Assert"') == 2


def test_an_arm_that_is_not_taken_is_not_evaluated():
    text = """func.func @main(%c: i1, %t: tensor<2xi32>, %i: index) -> i32 {
      %zero = arith.constant 0 : i32
      %r = scf.if %c -> (i32) {
        cf.assert %c, "never fails"
        %e = tensor.extract %t[%i] : tensor<2xi32>
        scf.yield %e : i32
      } else { scf.yield %zero : i32 }
      return %r : i32
    }"""
    table, outside = np.array([4, 5], "i4"), np.array(7)
    assert outputs_of(text, np.array(False), table, outside) == [0]
    with pytest.raises(FaultError):
        outputs_of(text, np.array(True), table, outside)


def test_a_body_asserts_only_at_the_points_that_reach_the_assertion():
    text = """
    #map = affine_map<(i) -> (i)>
    func.func private @look_up(%t: tensor<2xi64>, %i: index) -> i64 {
      %two = arith.constant 2 : index
      %ok = arith.cmpi ult, %i, %two : index
      cf.assert %ok, "too large"
      %e = tensor.extract %t[%i] : tensor<2xi64>
      return %e : i64
    }
    func.func @main(%at: tensor<3xi64>, %t: tensor<2xi64>) -> tensor<3xi64> {
      %r = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]}
          outs(%at : tensor<3xi64>) {
      ^bb0(%n: i64):
        %zero = arith.constant 0 : i64
        %wanted = arith.cmpi sge, %n, %zero : i64
        %v = scf.if %wanted -> (i64) {
          %i = arith.index_cast %n : i64 to index
          %e = func.call @look_up(%t, %i) : (tensor<2xi64>, index) -> i64
          scf.yield %e : i64
        } else { scf.yield %zero : i64 }
        linalg.yield %v : i64
      } -> tensor<3xi64>
      return %r : tensor<3xi64>
    }"""
    [found] = outputs_of(text, np.array([1, -9, 0]), np.array([4, 5]))
    assert found.tolist() == [5, 0, 4]
    with pytest.raises(FaultError, match="too large"):
        outputs_of(text, np.array([1, -9, 2]), np.array([4, 5]))


def test_refusals_are_all_listed_and_change_nothing():
    text = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %a = "toy.exp"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %b = arith.addf %a, %a : tensor<2xf32>
      %c = "toy.exp"(%b) : (tensor<2xf32>) -> tensor<2xf32>
      %d = arith.constant 1 : i4
      %e = arith.constant dense_resource<__elided__> : tensor<2xf32>
      return %c : tensor<2xf32>
    }"""
    module = read_mlir(context(), text, "m.mlir")
    before = show(module, locations=True)
    with pytest.raises(FaultError) as caught:
        convert_to_anf(module)
    first, second, third = caught.value.faults[0].notes
    assert first == "toy.exp (2 ops, the first at m.mlir:2:7): no lowering"
    assert second == "arith.constant (1 op at m.mlir:5:7): MindSpore has no type for i4"
    assert "no data for dense_resource<__elided__" in third
    assert show(module, locations=True) == before


def test_a_value_that_does_not_dominate_its_use_is_refused():
    with pytest.raises(FaultError, match="may not be defined"):
        lowered("""func.func @main(%c: i1) -> i1 {
          cf.cond_br %c, ^a, ^b
        ^a:
          %x = arith.xori %c, %c : i1
          cf.br ^b
        ^b:
          return %x : i1
        }""")


def test_nodes_keep_their_locations():
    module = lowered(
        """func.func @main(%x: i8) -> i8 {
          %a = arith.divui %x, %x : i8 loc("net.py":3:1)
          %b = arith.addi %a, %a : i8
          return %b : i8
        }"""
    )
    nodes = (op for op in module.walk() if isinstance(op, PrimitiveOp))
    *division, addition = (str(op.provenance.source) for op in nodes)
    assert (set(division), addition) == ({"net.py:3"}, "test.mlir:3")


def test_long_chains_of_blocks_take_no_stack():
    blocks = "\n".join(
        f"^b{n}(%x{n}: i32): %y{n} = arith.addi %x{n}, %step : i32\n"
        + (
            f"cf.br ^b{n + 1}(%y{n} : i32)"
            if n % 2
            else f"cf.cond_br %c, ^b{n + 1}(%y{n} : i32), ^b1200(%x{n} : i32)"
        )
        for n in range(1200)
    )
    text = f"""func.func @main(%c: i1, %step: i32) -> i32 {{
      cf.br ^b0(%step : i32) {blocks}
      ^b1200(%r: i32): return %r : i32
    }}"""
    assert outputs_of(text, np.array(True), np.array(2, "i4")) == [2402]


TOY = """func.func @main(%x: f32) -> f32 {
  %y = "toy.double"(%x) : (f32) -> f32
  return %y : f32
}"""


def test_the_hook_takes_a_table():
    toy = Lowerings()
    toy.formula("toy.double")(lambda b, x: b.apply("Mul", x, 2))
    assert run(lowered(TOY, lowerings=[toy]), [np.array(3, "f4")]).outputs == [6]


def test_the_hook_finds_an_installed_package(tmp_path, monkeypatch):
    (tmp_path / "toy_lowering.py").write_text(
        "from xdsl_anf.transforms.lowering import Lowerings\n"
        "TOY = Lowerings()\n"
        "TOY.formula('toy.double')(lambda b, x: b.apply('Add', x, x))\n"
    )
    (info := tmp_path / "toy-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: toy\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[xdsl_anf.lowerings]\ntoy = toy_lowering:TOY\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    module = run_passes(parse(TOY), "convert-to-anf")
    assert run(module, [np.array(3, "f4")]).outputs == [6]


def test_the_pytorch_example_gives_what_pytorch_gave():
    text = (ROOT / "examples" / "classifier.mlir").read_bytes()
    [actual] = outputs_of(text, np.array([[1, 2, 3]], "f4"))
    np.testing.assert_allclose(actual, [[0, 0.0526]], atol=5e-5)
