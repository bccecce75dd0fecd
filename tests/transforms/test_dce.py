"""Sizes and shapes that would stop a recursive or an exponential eliminator."""

from itertools import pairwise

import pytest
from xdsl.utils.exceptions import PassFailedException

from support.counting import kernel_count
from support.dat_dumps import dat_text
from support.mlir import parse, run_passes, show
from support.programs import primitive
from support.reference import evaluate
from xdsl_anf import dialect as anf
from xdsl_anf.dialect.faults import node_label
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.dce import AnfDcePass
from xdsl_anf.transforms.dce.explanation import dead_nodes, why_live
from xdsl_anf.transforms.validate import find_faults


def graph(name, arguments, **options):
    types = [anf.UNKNOWN] * arguments
    return anf.GraphOp(name, types, public=name == "main", **options)


def add(graph, op):
    graph.block.add_op(op)
    return op


def mix(graph, *operands, salt=0):
    return add(graph, anf.PrimitiveOp(primitive("Mix", salt=salt), operands))


def call(graph, callee, *arguments, captures=()):
    closure = add(graph, anf.ClosureOp(callee.reference, captures))
    return add(graph, anf.CallOp(closure, arguments))


def element(graph, value, index):
    return add(graph, anf.TupleGetItemOp([value, add(graph, anf.ConstantOp(index))]))


def main_job(module):
    module = read_dat(dat_text(module))
    AnfDcePass().apply(None, module)
    assert find_faults(module) == []
    return module, dat_text(module)


def test_main_job_on_a_chain_of_30000_calls():
    graphs = [graph("main", 2)] + [graph(f"g{i}", 2) for i in range(30_000)]
    for caller, callee in pairwise(graphs):
        live, junk = caller.arguments
        add(caller, anf.ReturnOp(call(caller, callee, live, junk)))
    add(graphs[-1], anf.ReturnOp(graphs[-1].arguments[0]))
    module, text = main_job(anf.make_module(graphs))
    assert [len(g.arguments) for g in anf.graphs_of(module).values()] == [2] + [
        1
    ] * 30_000
    assert text.endswith("function graphs: 30001")


def test_main_job_on_2000_nested_closures():
    graphs = [graph("main", 2)] + [graph(f"g{i}", 3, captures=1) for i in range(2000)]
    for outer, inner in pairwise(graphs):
        *captured, own, junk = outer.arguments
        arguments = mix(outer, own, *captured), mix(outer, junk)
        add(outer, anf.ReturnOp(call(outer, inner, *arguments, captures=[own])))
    add(graphs[-1], anf.ReturnOp(mix(graphs[-1], *graphs[-1].arguments[:2])))
    module, text = main_job(anf.make_module(graphs))
    assert kernel_count(module) == 2001
    assert text.count("[fg_") == 2000


@pytest.mark.parametrize("specialize", [False, True])
def test_200_levels_that_each_call_the_next_twice(specialize):
    graphs = [graph("main", 2)] + [graph(f"h{i}", 2) for i in range(200)]
    for caller, callee in pairwise(graphs):
        live, junk = caller.arguments
        calls = [call(caller, callee, live, mix(caller, junk)) for _ in range(2)]
        add(caller, anf.ReturnOp(add(caller, anf.MakeTupleOp(calls))))
    add(graphs[-1], anf.ReturnOp(graphs[-1].arguments[0]))
    module = anf.make_module(graphs)
    AnfDcePass(specialize).apply(None, module)
    assert (kernel_count(module), len(anf.graphs_of(module))) == (0, 201)


@pytest.mark.parametrize("passes", ["tuples", "functions"])
def test_a_helper_with_many_callers_loses_no_precision(passes):
    main, identity = graph("main", 3), graph("identity", 1)
    add(identity, anf.ReturnOp(identity.arguments[0]))
    graphs, total = [main, identity], main.arguments[0]
    for salt in range(100):
        live, dead = mix(main, total, salt=salt), mix(main, total)
        if passes == "tuples":
            pair = add(main, anf.MakeTupleOp([dead, live]))
            total = element(main, call(main, identity, pair), 1)
        else:
            graphs.append(second := graph(f"second{salt}", 2))
            add(second, anf.ReturnOp(second.arguments[1]))
            passed = call(main, identity, add(main, anf.ClosureOp(second.reference)))
            total = add(main, anf.CallOp(passed, [dead, live]))
    add(main, anf.ReturnOp(total))
    module = anf.make_module(graphs)
    before = evaluate(module, 0)
    after = evaluate(run_passes(module, "anf-dce"), 0)
    assert (after.result, after.work, before.work) == (before.result, 100, 200)


@pytest.mark.parametrize("max_growth", [1, 2, 3, 40])
def test_copies_stay_within_max_growth(max_growth):
    main, shared = graph("main", 3), graph("shared", 1)
    chains = [shared.arguments[0]] * 20
    for salt in range(10):
        chains = [mix(shared, chain, salt=salt + i) for i, chain in enumerate(chains)]
    add(shared, anf.ReturnOp(add(shared, anf.MakeTupleOp(chains))))
    reads = [element(main, call(main, shared, main.arguments[0]), i) for i in range(20)]
    add(main, anf.ReturnOp(mix(main, *reads)))
    module = anf.make_module([main, shared])
    size, before = len(list(module.walk())), evaluate(module, 0)
    run_passes(module, f"anf-dce{{specialize=true max_growth={max_growth}}}")
    after = evaluate(module, 0)
    assert after.result == before.result
    assert len(list(module.walk())) <= max_growth * size
    assert (after.work < before.work) == (max_growth > 1)
    assert max_growth < 40 or after.work == 201


def test_max_growth_below_one_is_refused():
    with pytest.raises(PassFailedException, match="at least 1"):
        run_passes(anf.make_module([]), "anf-dce{max_growth=0}")


EXPLAINED = """
anf.graph @main(%x, %y) {
  %a = anf.primitive "Sin"(%x)
  %b = anf.primitive "Cos"(%y)
  %f = anf.closure @first
  %r = anf.call %f(%a, %b)
  %shown = anf.primitive "Neg"(%y)
  %printed = anf.primitive "Print"(%shown)
  anf.return %r
}
anf.graph private @first(%p, %q) {
  anf.return %p
}
"""


def test_explains_what_is_dead_and_why_the_rest_is_not():
    module = parse(EXPLAINED)
    text = show(module)
    nodes = {op.results[0].name_hint: op for op in module.walk() if op.results}
    assert dead_nodes(module) == [nodes["b"]]
    assert why_live(module, nodes["b"]) is None
    chain = why_live(module, nodes["a"])
    assert chain.root == "the result of main"
    assert list(map(node_label, chain.steps)) == ["%r = call", "%p", "%a = Sin"]
    chain = why_live(module, nodes["shown"])
    assert (chain.root, chain.steps) == (
        "an effect",
        (nodes["printed"], nodes["shown"]),
    )
    assert show(module) == text
