"""The MLIR programs of the corpus, lowered and run."""

import pytest

from support.corpus import CORPUS, needs_corpus, over_corpus
from support.dat_dumps import dat_text
from support.lowering import lowered
from support.mlir import run_passes, through_text
from support.running import check_case
from xdsl_anf.dialect import MakeTupleOp, PrimitiveOp, graphs_of
from xdsl_anf.reader.dat import read_dat

over_programs = over_corpus(
    *(f"mlir/{family}/*/program.mlir" for family in ("core", "linalg", "tosa"))
)


def lower(path):
    return lowered(path.read_bytes(), path.name)


@over_programs
def test_gives_the_expected_result(path):
    module = run_passes(lower(path), "anf-validate{strict=true}")
    assert {op.dialect_name() for op in module.body.walk()} == {"anf"}
    check_case(module, path.parent)
    module = through_text(module)
    check_case(module, path.parent)
    check_case(run_passes(module, "anf-dce,canonicalize,cse,anf-validate"), path.parent)


@over_corpus("exports/linalg/*/program.mlir", "exports/tosa/*/program.mlir")
def test_an_export_runs_as_it_is_printed(path):
    module = run_passes(lower(path), "anf-validate{strict=true}")
    check_case(module, path.parent)
    module = through_text(module)
    check_case(module, path.parent)
    check_case(run_passes(module, "anf-simplify"), path.parent)


@over_programs
def test_is_valid_after_a_trip_through_anf_text(path):
    run_passes(read_dat(dat_text(lower(path))), "anf-validate")


@over_corpus("mlir/linalg/*/program.mlir", "mlir/core/linalg_*/program.mlir")
def test_structured_ops_do_not_loop(path):
    assert list(graphs_of(lower(path))) == ["main"]


@needs_corpus
@pytest.mark.parametrize(
    ("case", "dead", "parameters"),
    [
        (
            "func_dead_results_args",
            {"BitwiseXor", "BitwiseOr", "BitwiseAnd"},
            {"leaf": 2, "middle": 2, "main": 3},
        ),
        (
            "func_mutual_recursion_dead",
            {"Sin", "Cos"},
            {"even": 1, "odd": 1, "main": 3},
        ),
    ],
)
def test_dead_values_go(case, dead, parameters):
    def primitives(module):
        return {
            op.prim.prim_name for op in module.walk() if isinstance(op, PrimitiveOp)
        }

    module = lower(CORPUS / "mlir" / "core" / case / "program.mlir")
    assert dead <= primitives(module)
    graphs = graphs_of(run_passes(module, "anf-dce"))
    assert not dead & primitives(module)
    assert {name: len(graphs[name].parameters) for name in parameters} == parameters
    assert all(
        len(op.operands) <= 2 for op in module.walk() if isinstance(op, MakeTupleOp)
    )
