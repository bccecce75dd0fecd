"""Whole programs through `convert-anf-to-linalg`, in `mlir-runner` and in IREE.

`make test` runs a sample, and `make test-linalg` the corpus and the zoo whole.
"""

import os
import runpy

import numpy as np
import pytest

from support import zoo
from support.corpus import CORPUS, ROOT, SHARED, corpus_paths, needs_corpus
from support.linalg_corpus import converted
from support.linalg_runners import run_with_iree, run_with_mlir, text_of
from support.mlir import parse, run_passes, show
from support.mlir_opt import mlir_opt, needs_mlir_opt
from support.running import case_of
from xdsl_anf import driver
from xdsl_anf.dialect.faults import FaultError
from xdsl_anf.evaluator import run
from xdsl_anf.transforms.export.linalg import convert_to_linalg

WHOLE = bool(os.environ.get("ANF_WHOLE_SUITE"))
ROUND_TRIP = "convert-to-anf,anf-dce,convert-anf-to-linalg"


def has_signs(module):
    """MLIR's own passes cannot lower the cast from a signature's `ui32`. IREE can."""
    return any(op.name == "tensor.bitcast" for op in module.walk())


def check_all(paths, subtests):
    """Gives the names of the cases that are refused. The others must be right."""
    cases, refused = {}, set()
    for path in paths:
        try:
            cases[path] = converted(path)
        except FaultError:
            refused.add(path.parent.name)
    plain = {path: case for path, case in cases.items() if not has_signs(case.module)}
    results = run_with_mlir([(case.module, case.inputs) for case in plain.values()])
    outputs = dict(zip(plain, results, strict=True))
    for path, case in cases.items():
        with subtests.test(str(path.relative_to(CORPUS))):
            case.check(outputs.get(path) or run_with_iree(case.module, case.inputs))
    return refused


@needs_corpus
@needs_mlir_opt
def test_models(subtests):
    sample = "dynamic_batch effect_inplace for_break_continue mlp_train recursion_fib"
    names = ["*"] if WHOLE else sample.split()
    paths = corpus_paths(*(f"mindir/{name}/model.mindir" for name in names))
    prints = {"effect_loop_print", "strings_awkward"}
    assert check_all(paths, subtests) <= prints | {"dynamic_rank", "grad_while"}


@needs_corpus
@needs_mlir_opt
@pytest.mark.parametrize("folder", ["mlir", "exports"])
def test_mlir_goes_in_and_comes_out(folder, subtests):
    paths = corpus_paths(f"{folder}/*/*/program.mlir")
    assert not check_all(paths if WHOLE else paths[::12], subtests)


@needs_corpus
@needs_mlir_opt
def test_operators_are_right_or_refused(subtests):
    paths = corpus_paths("operators/*/model.mindir")[:: 1 if WHOLE else 12]
    refused = check_all(paths, subtests)
    plain = {p.parent.name for p in paths if "G:" not in str(case_of(p.parent))}
    assert len(plain - refused) >= 0.6 * len(plain)


@needs_corpus
@needs_mlir_opt
def test_a_dynamic_batch_takes_any_size():
    path = CORPUS / "mindir" / "dynamic_batch" / "model.mindir"
    case = converted(path)
    inputs = [np.concatenate([x, x[:1]]) for x in case.inputs]
    (outputs,) = run_with_mlir([(case.module, inputs)])
    expected = run(driver.load(path), inputs).outputs
    for got, wanted in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


def test_a_model_runs_in_iree():
    module = driver.load(ROOT / "examples" / "digits.mindir")
    converted = run_passes(module.clone(), "convert-anf-to-linalg")
    (type,) = converted.body.block.first_op.function_type.inputs
    shape = [max(size, 1) for size in type.get_shape()]
    image = np.random.default_rng(0).random(shape, np.float32)
    (output,) = run_with_iree(converted, [image])
    np.testing.assert_allclose(output, run(module, [image]).value, rtol=1e-4, atol=1e-5)


@needs_corpus
@pytest.mark.skipif(not WHOLE, reason="`make test-linalg` compiles the zoo")
@pytest.mark.parametrize("name", zoo.exported())
def test_the_zoo_runs_in_iree(name, tmp_path):
    convert_to_linalg(module := driver.load(path := zoo.fill(name, tmp_path)))
    zoo.assert_right(name, run_with_iree(module, list(zoo.inputs(path).values())))


@needs_corpus
@needs_mlir_opt
def test_it_leaves_no_more_ops_than_remove_dead_values():
    generator = runpy.run_path(str(SHARED / "benchmarks" / "gen_func_program.py"))
    text = "\n".join(generator["program"](1000))
    theirs = parse(mlir_opt(text, "--remove-dead-values"))
    ours = parse(mlir_opt(text_of(run_passes(parse(text), ROUND_TRIP))))
    assert {op.dialect_name() for op in ours.body.walk()} == {"func", "arith"}
    assert len(list(ours.walk())) <= len(list(theirs.walk()))


@needs_mlir_opt
def test_constants_keep_every_bit():
    bits = np.array([0x7FC00123, 0xFF800000, 0x80000000, 0, 1], np.uint32)
    source = f"""func.func @main() -> (tensor<5xf32>, f32, f32) {{
      %all = arith.constant dense<"0x{bits.tobytes().hex()}"> : tensor<5xf32>
      %nan = arith.constant 0x7FC00123 : f32
      %zero = arith.constant -0.0 : f32
      func.return %all, %nan, %zero : tensor<5xf32>, f32, f32
    }}"""
    (outputs,) = run_with_mlir([(run_passes(parse(source), ROUND_TRIP), [])])
    assert [x.tobytes() for x in outputs] == [x.tobytes() for x in (bits, *bits[:3:2])]


@needs_mlir_opt
def test_an_unknown_size_may_broadcast():
    module = parse("""anf.graph @main(%x: tensor<?xf32>, %y: tensor<?xf32>) {
      %sum = anf.primitive "Add"(%x, %y) : tensor<?xf32>
      anf.return %sum
    }""")
    convert_to_linalg(module)
    sizes = [(3, 3), (1, 3), (3, 1), (0, 1)]
    inputs = [[np.arange(1, n + 1, dtype="f4") for n in pair] for pair in sizes]
    results = run_with_mlir([(module, pair) for pair in inputs])
    assert [y.tolist() for (y,) in results] == [(x + y).tolist() for x, y in inputs]


@needs_mlir_opt
def test_1x_divides_integers_as_integers():
    module = parse("""builtin.module attributes {anf.version = "1.x"} {
      anf.graph @main(%x: tensor<2xi32>, %y: tensor<2xi32>) {
        %quotient = anf.primitive "Div"(%x, %y) : tensor<2xi32>
        anf.return %quotient
      }
    }""")
    convert_to_linalg(module)
    ((quotient,),) = run_with_mlir([(module, [[7, -7], [2, 2]])])
    assert quotient.tolist() == [3, -3]


@needs_mlir_opt
def test_a_check_stops_the_run():
    module = parse("""anf.graph @main(%x: tensor<2xf32>) {
      %checked = anf.primitive "CheckNumerics"(%x) : tensor<2xf32>
      anf.return %checked
    }""")
    convert_to_linalg(module)
    assert run_with_mlir([(module, [[1, 2]])])[0][0].tolist() == [1, 2]
    with pytest.raises(AssertionError, match="abort"):
        run_with_mlir([(module, [[1, np.inf]])])


@needs_mlir_opt
@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_contiguous_shares_only_elements_that_lie_together(order):
    source = f"""anf.graph @main(%x: tensor<2x2xf32>) {{
      %own = anf.primitive "Neg"(%x)
      %order = anf.constant {order}
      %view = anf.primitive "TransposeView"(%own, %order)
      %packed = anf.primitive "Contiguous"(%view)
      %written = anf.primitive "InplaceMul"(%packed, %x)
      %after = anf.depend(%own, %written)
      %y = anf.primitive "Neg"(%after)
      anf.return %y
    }}"""
    x = np.array([[1, 2], [3, 4]], "f4")
    ((y,),) = run_with_mlir([(run_passes(parse(source), "convert-anf-to-linalg"), [x])])
    assert y.tolist() == (x * x if order == (0, 1) else x).tolist()


def test_all_faults_are_listed_and_the_module_stays():
    module = parse("""anf.graph @main(%x: tensor<2x2xf32>) {
      %a = anf.primitive "Unheard"(%x) : tensor<2x2xf32> loc("net.py":3:1)
      %b = anf.primitive "Exp"(%a) : tensor<2x2xf32> loc("net.py":4:1)
      %c = anf.primitive "MatrixInverse"(%b) : tensor<2x2xf32> loc("net.py":5:1)
      anf.return %c
    }""")
    before = show(module)
    with pytest.raises(FaultError) as caught:
        convert_to_linalg(module)
    first, second = map(str, caught.value.faults)
    assert all(word in first for word in ("Unheard", "no rule", "net.py:3"))
    assert all(word in second for word in ("MatrixInverse", "no rule", "net.py:5"))
    assert show(module) == before
