"""Real models through ONNX's checker and onnxruntime, against independent results."""

from collections import Counter

import onnx
import pytest

from support import zoo
from support.corpus import CORPUS, corpus_paths, needs_corpus, over_corpus
from support.onnx_models import check_case, export, operators_of, run_onnx
from support.onnx_rules import IS_THOROUGH
from support.running import arrays_in, assert_close, case_of
from xdsl_anf.dialect import FaultError
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run

REFUSED = {
    "dead_tuple_recursion": "no recursion",
    "dynamic_rank": "the rank of each input",
    "grad_while": "a function value",
    "recursion_fib": "no recursion",
    "recursion_mutual": "no recursion",
}


def sample(pattern, every):
    paths = [p for p in corpus_paths(pattern) if (p.parent / "expected.npz").exists()]
    return paths if IS_THOROUGH else paths[::every]


@over_corpus(paths=sample("mindir/*/model.mindir", 1))
def test_a_model(path, tmp_path):
    if path.parent.name not in REFUSED:
        check_case(load(path), path.parent, tmp_path)
        return
    with pytest.raises(FaultError, match=REFUSED[path.parent.name]):
        export(load(path), tmp_path)
    assert not list(tmp_path.iterdir())


@needs_corpus
def test_a_dynamic_batch_at_another_size(tmp_path):
    case = CORPUS / "mindir/dynamic_batch"
    module = load(case / "model.mindir")
    inputs = [x.repeat(3, 0)[1:] for x in arrays_in(case / "inputs.npz").values()]
    outputs = run_onnx(export(module, tmp_path), *inputs).values()
    for actual, expected in zip(outputs, run(module, inputs).outputs, strict=True):
        assert_close(actual, expected)


@over_corpus("dat/rnn_train/13_validate.dat", "dat/straight_shapes/13_validate.dat")
def test_a_dump_whose_tuples_have_no_shapes(path, tmp_path):
    check_case(load(path), path.parent, tmp_path)


@over_corpus(paths=sample("exports/*/*/program.mlir", 8))
def test_an_export_of_another_framework(path, tmp_path):
    check_case(load(path), path.parent, tmp_path)


@needs_corpus
def test_operators_are_mostly_right_and_else_refused(tmp_path):
    outcomes = Counter()
    for path in sample("operators/*/model.mindir", 7):
        has_gradient = "G:" in case_of(path.parent)["program"][:4]
        try:
            check_case(load(path), path.parent, tmp_path)
            outcomes["right"] += not has_gradient
        except FaultError:
            outcomes["refused"] += not has_gradient
        except Exception as error:
            error.add_note(f"in {path}")
            raise
    assert outcomes["right"] >= 0.75 * outcomes.total()


ZOO = zoo.NAMES if IS_THOROUGH else [n for n in zoo.NAMES if n.startswith("squeezenet")]


@pytest.mark.parametrize(
    "name",
    zoo.exported(ZOO),
)
def test_a_zoo_model_is_right(name, tmp_path):
    model = zoo.fill(name, tmp_path)
    outputs = run_onnx(export(load(model), tmp_path), *zoo.inputs(model).values())
    zoo.assert_right(name, list(outputs.values()))


@pytest.mark.parametrize("name", ZOO if IS_THOROUGH else ())
def test_a_zoo_model_is_small(name, tmp_path):
    import onnxslim

    path = export(load(zoo.fill(name, tmp_path)), tmp_path)
    nodes = len(operators_of(path))
    assert nodes <= zoo.case(name).get("onnxslim_nodes", nodes)
    assert len(onnxslim.slim(onnx.load(path)).graph.node) > 0.97 * nodes
