"""Each primitive, once converted and compiled, gives what its kernel gives.

`make test` runs one case of each rule, and `make test-linalg` every case.
"""

import os

import pytest

from support.case_programs import assert_same_results, inputs_of, program_of, results_of
from support.linalg_runners import run_with_mlir, with_signs
from support.mlir_opt import needs_mlir_opt
from support.primitive_cases import CASES
from xdsl_anf.dialect import entry_of
from xdsl_anf.dialect.dtypes import DTYPE_BY_TYPE
from xdsl_anf.dialect.faults import FaultError
from xdsl_anf.dialect.types import flattened_types
from xdsl_anf.evaluator.primitives.creation import contiguous
from xdsl_anf.evaluator.primitives.identities import tensor_move
from xdsl_anf.transforms.export.linalg import convert_to_linalg
from xdsl_anf.transforms.export.linalg.rules import RULES, effects

_FIRST_OF_EACH_RULE = {c.name: c for c in reversed(CASES) if c.definition in RULES}
_CHOSEN = [(case, False) for case in _FIRST_OF_EACH_RULE.values()]
if os.environ.get("ANF_WHOLE_SUITE"):
    _CHOSEN = [(case, dynamic) for dynamic in (False, True) for case in CASES]
_BATCH = 100


def _typed_results(module, case):
    """The interpreter gives each scalar as a Python number, which has no width."""
    types = flattened_types(entry_of(module).return_op.value.type)
    return [
        x.astype(DTYPE_BY_TYPE[type].numpy) if type in DTYPE_BY_TYPE else x
        for x, type in zip(results_of(module, case), types, strict=True)
    ]


def outcomes(batch):
    """By a case's index: its results and the kernel's, or why it was refused."""
    refused, programs, expected = {}, [], {}
    for index, (case, dynamic) in list(enumerate(_CHOSEN))[batch * _BATCH :][:_BATCH]:
        results = _typed_results(module := program_of(case, dynamic=dynamic), case)
        try:
            convert_to_linalg(module)
        except FaultError as error:
            refused[index] = str(error)
        else:
            programs.append((module, inputs_of(case)))
            expected[index] = results
    pairs = zip(run_with_mlir(programs), expected.values(), strict=True)
    return refused | dict(zip(expected, pairs, strict=True))


@needs_mlir_opt
@pytest.mark.parametrize("batch", range(-(-len(_CHOSEN) // _BATCH)))
def test_rules_give_what_their_kernels_do(batch, subtests):
    for index, outcome in outcomes(batch).items():
        case, dynamic = _CHOSEN[index]
        with subtests.test(f"{case.name} {case.options}", dynamic=dynamic):
            if isinstance(outcome, str):
                assert dynamic, outcome
                assert "known" in outcome
            else:
                actual, expected = outcome
                assert_same_results(with_signs(actual, expected), expected)


def test_every_rule_has_a_case():
    """Those that are left are tested in whole programs."""
    untested = set(RULES) - {case.definition for case in CASES}
    assert untested == {*effects.RULES, contiguous, tensor_move}
