"""Each decomposition of a pure primitive gives what the primitive's kernel gives."""

import pytest
from xdsl.pattern_rewriter import PatternRewriteWalker

from support.case_programs import assert_same_results, program_of, results_of
from support.primitive_cases import CASES
from xdsl_anf.dialect import entry_of
from xdsl_anf.dialect.types import element_types
from xdsl_anf.evaluator.primitives.convolution import conv2d
from xdsl_anf.evaluator.primitives.gathering import gather
from xdsl_anf.evaluator.primitives.options import DataFormat
from xdsl_anf.evaluator.primitives.padding import Fill, pad_v3
from xdsl_anf.transforms.export.decompositions import Decompose, decompositions


def is_core(node):
    """These three decompose into their own simplest forms."""
    if node.definition is conv2d:
        return node.data_format is DataFormat.NCHW
    if node.definition is pad_v3:
        return node.mode is Fill.CONSTANT and min(node.paddings) >= 0
    return node.definition is gather and not node.batch_dims


def decomposed(module):
    """The causes of what was refused."""
    pattern = Decompose(is_core)
    PatternRewriteWalker(pattern).rewrite_module(module)
    module.verify()
    return list(pattern.refused.values())


def result_types(module):
    type = entry_of(module).return_op.value.type
    return element_types(type) or type


over_cases = pytest.mark.parametrize(
    "case",
    [case for case in CASES if case.definition in decompositions()],
    ids=lambda case: case.name,
)


@over_cases
def test_a_decomposition_gives_what_its_kernel_does(case):
    module = program_of(case)
    expected, types = results_of(module, case), result_types(module)
    assert not decomposed(module)
    assert result_types(module) == types
    assert_same_results(results_of(module, case), expected)


@over_cases
def test_with_an_unknown_size_it_is_right_or_refused(case):
    module = program_of(case, dynamic=True)
    expected = results_of(module, case)
    assert all("known" in cause for cause in decomposed(module))
    assert_same_results(results_of(module, case), expected)


def test_every_decomposition_of_a_pure_primitive_has_a_case():
    tested = {case.definition for case in CASES}
    untested = (each for each in decompositions() if each not in tested)
    assert [each.name for each in untested if not (each.writes or each.view)] == []
