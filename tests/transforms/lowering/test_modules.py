"""What a module holds besides its entry."""

import numpy as np
import pytest

from support.corpus import CORPUS, needs_corpus
from support.lowering import lowered, outputs_of
from support.mlir import run_passes, through_text
from xdsl_anf.dialect import FaultError, entry_of, graphs_of
from xdsl_anf.evaluator import run
from xdsl_anf.reader.source import ReadError
from xdsl_anf.transforms.lowering.func import source_signature

DOUBLE = """
func.func @main(%x: index) -> index {
  %y = arith.addi %x, %x : index
  return %y : index
}"""
BUFFERS = """
func.func private @read(%m: memref<f32>) -> f32 {
  %v = memref.load %m[] : memref<f32>
  return %v : f32
}
func.func @other() -> f32 {
  %m = memref.alloc() : memref<f32>
  %v = call @read(%m) : (memref<f32>) -> f32
  return %v : f32
}
func.func @fine() { return }"""


def test_what_the_entry_does_not_need_does_not_block_it(caplog):
    module = lowered(f"module @inner {{ {BUFFERS} }} {BUFFERS} {DOUBLE}")
    assert list(graphs_of(module)) == ["fine", "main"]
    assert run(module, [np.array(3)]).outputs == [6]
    assert "@other cannot be lowered" in caplog.text
    assert "inner module" in caplog.text
    with pytest.raises(FaultError, match=r"memref\.load"):
        lowered(BUFFERS + DOUBLE, entry="other")


def test_a_module_that_only_wraps_another():
    assert outputs_of(f"module {{ module @inner {{ {DOUBLE} }} }}", np.array(4)) == [8]


def test_the_signature_stays_through_passes_and_text():
    module = through_text(run_passes(lowered(DOUBLE), "anf-simplify"))
    assert str(source_signature(entry_of(module))) == "(index) -> index"


def test_a_function_as_a_value():
    text = DOUBLE.replace("@main", "private @double")
    text += """func.func @main(%x: index) -> index {
      %f = func.constant @double : (index) -> index
      %y = func.call_indirect %f(%x) : (index) -> index
      return %y : index
    }"""
    assert outputs_of(text, np.array(5)) == [10]


def test_a_call_must_fit_its_callee():
    text = DOUBLE + "\nfunc.func @f() { call @main() : () -> () return }"
    with pytest.raises(ReadError, match=r":6:18: func.call: @main is \(index\)"):
        lowered(text)


def test_a_mutable_global_is_a_weight():
    module = lowered("""
      ml_program.global private @step(dense<2> : tensor<i32>) : tensor<i32>
      ml_program.global private mutable @count(dense<5> : tensor<i32>) : tensor<i32>
      func.func @main() -> (tensor<i32>, tensor<i32>) {
        %step = ml_program.global_load_const @step : tensor<i32>
        %old = ml_program.global_load @count : tensor<i32>
        %sum = arith.addi %old, %step : tensor<i32>
        ml_program.global_store @count = %sum : tensor<i32>
        %new = ml_program.global_load @count : tensor<i32>
        return %old, %new : tensor<i32>, tensor<i32>
      }""")
    for passes in ("anf-validate{strict=true}", "anf-simplify"):
        result = run(run_passes(module, passes), [])
        assert result.outputs == [5, 7]
        assert [(weight.key, weight.value) for weight in result.changed] == [
            ("count", 7)
        ]


def test_complex_numbers():
    text = """func.func @main(%x: f32) -> (f32, f32) {
      %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
      %z = complex.create %x, %x : complex<f32>
      %w = complex.mul %z, %i : complex<f32>
      %real = complex.re %w : complex<f32>
      %size = complex.abs %w : complex<f32>
      return %real, %size : f32, f32
    }"""
    assert outputs_of(text, np.array(2, np.float32)) == pytest.approx([-2, 8**0.5])


@needs_corpus
@pytest.mark.parametrize(
    ("name", "inputs", "expected"),
    [
        ("affine_apply", [np.int64(7)], 35),
        ("bare_result_type", [np.True_, np.int32(3)], 6),
        ("for_unsigned", [], 20),
        ("generic_two_results", [np.float32([1, 2])], [1, 2]),
        ("matmul_unsigned", [], [[255, 2], [3, 4]]),
        ("tosa_const_resource", [], [1]),
        ("uncalled_memref", [np.int32(3)], 6),
        ("unknown_property", [np.int64(2**32)], 0),
    ],
)
def test_files_that_mlir_reads(name, inputs, expected):
    text = (CORPUS.parent / "faults" / "mlir" / f"{name}.mlir").read_bytes()
    [actual] = outputs_of(text, *map(np.asarray, inputs))
    assert actual.tolist() == expected


def test_a_call_inside_an_unknown_op():
    with pytest.raises(FaultError, match=r"toy\.while .*: no lowering"):
        lowered("""func.func private @f() { return }
        func.func @main() {
          "toy.while"() ({
            func.call @f() : () -> ()
            "toy.yield"() : () -> ()
          }) : () -> ()
          return
        }""")
