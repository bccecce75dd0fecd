"""The facts about calls, branches and loops that passes and exporters share."""

import pytest

from support.corpus import CORPUS, needs_corpus, over_corpus
from support.mlir import parse
from xdsl_anf.dialect import CallOp, GraphOp
from xdsl_anf.driver import load
from xdsl_anf.transforms.analysis import flow
from xdsl_anf.transforms.analysis.calls import Calls
from xdsl_anf.transforms.analysis.control_flow import as_branch, as_direct_call, as_loop

HIGHER_ORDER = """
anf.graph @main(%x: i64) {
  %apply = anf.closure @apply
  %add = anf.closure @add[%x]
  %show = anf.closure @show
  %a = anf.call %apply(%add, %x)
  %b = anf.call %apply(%show, %a)
  %c = anf.call %add(%b)
  anf.return %c
}
anf.graph private @apply(%f, %v) {
  %r = anf.call %f(%v)
  anf.return %r
}
anf.graph private @add[%k](%v) {
  %r = anf.primitive "ScalarAdd"(%k, %v)
  anf.return %r
}
anf.graph private @show(%v) {
  %r = anf.primitive "Print"(%v)
  anf.return %r
}
"""


def calls_in(op):
    return [call for call in op.walk() if isinstance(call, CallOp)]


@pytest.mark.parametrize("width", [8, 1], ids=["plain", "through summaries"])
def test_follows_functions_through_parameters(width, monkeypatch):
    monkeypatch.setattr(flow, "_WIDTH", width)
    calls = Calls(parse(HIGHER_ORDER))
    main, apply, add, show = calls.graphs.values()
    (inner,), (_, _, direct) = calls_in(apply), calls_in(main)

    targets = {target.graph: target.bound for target in calls.targets(inner)}
    assert targets == {add: add.arguments[:1], show: ()}
    assert calls.values_of(add.arguments[0]) == [main.arguments[0]]
    assert calls.values_of(show.arguments[0]) == [apply.arguments[1]]
    assert calls.values_of(main.arguments[0]) is None
    assert calls.callers(add) == [direct, inner]
    assert calls.callers(show) == [inner]
    assert [g for g in calls.graphs.values() if calls.is_pure(g)] == [add]
    assert [g for g in calls.graphs.values() if calls.escapes(g)] == [main]
    assert (calls.has_effect(inner), calls.has_effect(direct)) == (True, False)


def test_knows_nothing_of_a_function_from_outside():
    calls = Calls(parse("anf.graph @main(%f) { %r = anf.call %f()\n anf.return %r }"))
    main = calls.graphs["main"]
    assert calls.targets(calls_in(main)[0]) is None
    assert not calls.is_pure(main)


@pytest.mark.parametrize(("after", "is_loop"), [("Neg", True), ("Print", False)])
def test_an_effect_behind_the_call_makes_it_no_loop(after, is_loop):
    calls = Calls(
        parse(f"""
        anf.graph @main(%x: i64) {{
          %main = anf.closure @main
          %r = anf.call %main(%x)
          %after = anf.primitive "{after}"(%x)
          %ordered = anf.depend(%r, %after)
          anf.return %ordered
        }}""")
    )
    assert (as_loop(calls.graphs["main"], calls) is not None) == is_loop


def outermost_loop(case):
    calls = Calls(load(CORPUS / case))
    header = next(filter(calls.is_recursive, calls.graphs.values()))
    return as_loop(header, calls)


@needs_corpus
@pytest.mark.parametrize(
    ("case", "graphs", "invariants"),
    [
        ("mindir/while_counter/model.mindir", 2, [0]),
        ("mindir/dead_tuple_loop/model.mindir", 2, [0, 1]),
        ("mindir/effect_loop_print/model.mindir", 5, [0]),
        ("dat/effect_in_loop/13_validate.dat", 2, [0, 1, 2, 3, 4]),
        ("dat/effect_in_loop/04_abstract_specialize.dat", 2, [0, 1, 2, 3, 4]),
    ],
)
def test_mindspores_loops(case, graphs, invariants):
    loop = outermost_loop(case)
    assert len(loop.graphs) == graphs
    assert [argument.index for argument in loop.invariants] == invariants
    assert (len(loop.back_edges), len(loop.exits), loop.inner) == (1, 1, {})


@needs_corpus
def test_an_inner_loop_exits_into_the_outer_one():
    outer = outermost_loop("mindir/while_nested/model.mindir")
    (inner,) = outer.inner.values()
    (exit,) = inner.exits
    assert (len(outer.graphs), len(inner.graphs), inner.inner) == (6, 3, {})
    assert [jump.graph for jump in outer.jumps[exit.graph]] == [outer.header]


@needs_corpus
@pytest.mark.parametrize("case", ["recursion_fib", "recursion_mutual", "grad_while"])
def test_recursion_that_needs_a_stack_is_no_loop(case):
    assert outermost_loop(f"mindir/{case}/model.mindir") is None


@over_corpus(*(f"mindir/{name}*/model.mindir" for name in ("if", "for", "sw", "wh")))
def test_each_call_of_first_order_control_flow_is_direct_or_a_branch(path):
    module = load(path)
    calls = Calls(module)
    for call in calls_in(module):
        branch = as_branch(call, calls.graphs)
        arms = branch.arms if branch else [as_direct_call(call, calls.graphs)]
        assert all(isinstance(arm.graph, GraphOp) for arm in arms)
        assert {a.graph for a in arms} == {t.graph for t in calls.targets(call)}
