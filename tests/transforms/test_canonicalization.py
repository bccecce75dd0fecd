"""xDSL's `canonicalize` and `cse` on the dialect."""

import numpy as np

from support.corpus import corpus_paths, over_corpus
from support.dat_dumps import dat_text
from support.mlir import parse, run_passes
from support.running import check_case, runnable_files
from xdsl_anf.dialect import CallOp, NodeOp, graphs_of
from xdsl_anf.driver import load
from xdsl_anf.evaluator import random_inputs, run
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.analysis.effects import has_effect


def effects_in_reach(module):
    """How many primitives with an effect the returns reach."""
    reached = set()
    for graph in graphs_of(module).values():
        for op in () if graph.is_declaration else reversed(graph.block.ops):
            if op in reached or not isinstance(op, NodeOp):
                reached.update(operand.owner for operand in op.operands)
    return sum(
        isinstance(op, NodeOp) and not isinstance(op, CallOp) and has_effect(op)
        for op in reached
    )


@over_corpus(paths=runnable_files("*", "*/*") + corpus_paths("mindir/*/model.mindir"))
def test_keeps_the_result(path):
    module = load(path)
    before = effects_in_reach(module)
    check_case(run_passes(module, "canonicalize,cse"), path.parent)
    assert effects_in_reach(module) == before


@over_corpus("dce-cases/*.dat")
def test_keeps_the_result_of_the_hard_cases(path):
    def outcome(module):
        result = run(module, random_inputs(module))
        return settled(result.value), [weight.value for weight in result.changed]

    def settled(value):
        if callable(value):
            return settled(value(*[np.array(2, np.float32)] * value.arity))
        return list(map(settled, value)) if isinstance(value, tuple | list) else value

    module = load(path)
    expected = outcome(module)
    np.testing.assert_equal(outcome(run_passes(module, "canonicalize,cse")), expected)


def test_an_effect_that_loses_its_last_use_is_still_written():
    module = parse(
        """anf.graph @main(%a) {
          %zero = anf.constant 0
          %printed = anf.primitive "Print"(%a)
          %t = anf.make_tuple(%a, %printed)
          %x = anf.tuple_getitem(%t, %zero)
          anf.return %x
        }"""
    )
    assert effects_in_reach(run_passes(module, "canonicalize")) == 0
    assert effects_in_reach(read_dat(dat_text(module))) == 1


def test_a_long_chain_of_partials_becomes_one_call():
    links = "\n".join(f"%p{n + 1} = anf.partial(%p{n}, %x)" for n in range(2000))
    module = parse(
        f"anf.graph @main(%p0, %x) {{ {links} %r = anf.call %p2000() anf.return %r }}"
    )
    call, _ = graphs_of(run_passes(module, "canonicalize"))["main"].block.ops
    assert len(call.arguments) == 2000
