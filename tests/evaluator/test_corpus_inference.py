"""Inference agrees with the types that MindSpore printed, and with its failures."""

import pytest

from support.corpus import CORPUS, needs_corpus, over_corpus
from support.lowering import lowered
from support.running import check_case, runnable_files, strip_types
from xdsl_anf.dialect import FaultError, entry_of, graphs_of
from xdsl_anf.dialect.types import UNKNOWN
from xdsl_anf.printer.dat.types import TypePrinter
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.mindir import read_mindir
from xdsl_anf.transforms.infer import infer_types


def printed_types(module):
    nodes = (op for graph in graphs_of(module).values() for op in graph.nodes())
    return [TypePrinter().with_shape(op.result.type) for op in nodes]


@over_corpus(paths=runnable_files("dat/*", "dce/*", suffix="13_validate.dat"))
def test_stripped_types_come_back_as_printed(path):
    module = read_dat(path.read_bytes(), path.name)
    printed = printed_types(module)
    strip_types(module)
    infer_types(module)
    assert printed_types(module) == printed


@over_corpus("mindir/*/model.mindir")
def test_a_stripped_model_is_inferred_and_still_runs(path):
    module = read_mindir(path)
    strip_types(module)
    infer_types(module)
    assert entry_of(module).return_op.value.type != UNKNOWN
    check_case(module, path.parent)


@over_corpus("mlir/core/*/program.mlir", "mlir/linalg/*/program.mlir")
def test_inference_agrees_with_lowering(path):
    module = lowered(path.read_bytes(), path.name)
    before = printed_types(module)
    infer_types(module)
    assert printed_types(module) == before


@needs_corpus
@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("dat/fail_matmul_shape/analyze_fail.dat", r"MatMul.*\[2, 3\] and \[4, 5\]"),
        ("dat/fail_gradient_shape/analyze_fail.dat", r"MatMul.*5 and 4"),
        ("dat/fail_call_tensor/analyze_fail.dat", "tensor<2xf32> cannot be called"),
        ("ir/fail_branch_join/analyze_fail.ir", "the branches do not join"),
    ],
)
def test_a_failed_compilation_fails_again(case, message):
    with pytest.raises(FaultError, match=message):
        infer_types(read_dat((CORPUS / case).read_bytes()))


@over_corpus("dat/mlp_train/01*.dat", "dat/grad_*/01*.dat", "ir/while*@2.0/01*.ir")
def test_a_program_that_is_only_parsed_has_no_false_conflict(path):
    module = read_dat(path.read_bytes(), path.name)
    infer_types(module)
    module.verify()
