"""`run`: inputs, effects, depth, and the errors that it gives rather than guess."""

import sys
from io import StringIO

import numpy as np
import pytest

from support.dat_dumps import call_chain, nested_closures
from support.mlir import parse
from xdsl_anf.dialect import FaultError, entry_of
from xdsl_anf.dialect.types import UNKNOWN
from xdsl_anf.evaluator import (
    InputError,
    StepLimitError,
    primitive,
    random_inputs,
    registered,
    run,
)
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.transforms.infer import infer_types

X = np.array([1, 2], np.float32)

STEP = """
anf.graph @main(%x: tensor<?xf32>, %w: !anf.ref<tensor<2xf32>, "w">)
    attributes {defaults = #anf.tuple<#anf.tensor<[10.0, 20.0] : tensor<2xf32>>>} {
  %u = anf.constant #anf.u
  %io = anf.constant #anf.io
  %text = anf.constant "now"
  %write = anf.primitive "AssignAdd"(%w, %x, %u)
  %old = anf.load(%w, %u)
  %after = anf.update_state(%u, %write)
  %new = anf.load(%w, %after)
  %shown = anf.primitive "Print"(%text, %new, %io)
  %both = anf.make_tuple(%old, %new)
  anf.return %both
}"""


def test_each_load_sees_its_own_state():
    weight, stream = np.array([5, 5], np.float32), StringIO()
    result = run(parse(STEP), {"arg0": X, "arg1": weight}, stream=stream)
    assert [output.tolist() for output in result.outputs] == [[5, 5], [6, 7]]
    ((index, key, value),) = result.changed
    assert (index, key, value.tolist()) == (1, "w", [6, 7])
    assert weight.tolist() == [5, 5]
    assert stream.getvalue() == "now\nTensor(shape=[2], dtype=Float32, value=[6. 7.])\n"


def test_weights_default_and_the_observer_sees_the_work():
    seen = []
    result = run(
        parse(STEP),
        [X],
        stream=StringIO(),
        observer=lambda p, operands: seen.append((p.prim_name, len(operands))),
    )
    assert result.value[1].tolist() == [11, 22]
    assert seen == [("AssignAdd", 2), ("Print", 2)]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([], r"input arg0 \(x\) is missing, expected tensor<\?xf32>"),
        (
            [np.ones(2)],
            r"arg0 \(x\) is float64 of shape \[2\], expected tensor<\?xf32>",
        ),
        ([X, X[:1]], r"arg1 \(w\) is float32 of shape \[1\], expected tensor<2xf32>"),
        ({"arg0": X, "y": X}, "unexpected input y"),
    ],
)
def test_unfit_inputs_are_named(inputs, message):
    with pytest.raises(InputError, match=message):
        run(parse(STEP), inputs)


def test_random_inputs_are_seeded_and_fit():
    module = parse("""
    anf.graph @main(%x: tensor<?x3xf16>, %t: tuple<i32, tensor<i1>>, %u: !anf.umonad) {
      anf.return %x
    }
    anf.graph @untyped(%x) {
      anf.return %x
    }""")
    first, again, other = (
        run(module, random_inputs(module, s)).value for s in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()
    assert list(random_inputs(parse(STEP))) == ["arg0"]
    with pytest.raises(InputError, match=r"cannot make a random .* arg0 \(x\)"):
        random_inputs(module, entry="untyped")


COUNTING = """
anf.graph @loop(%n: i64, %u: !anf.umonad) {
  %again = anf.closure @again[%n, %u]
  %done = anf.closure @done[%n]
  %next = anf.switch(%n, %again, %done)
  %r = anf.call %next()
  %state = anf.update_state(%u, %r)
  %ordered = anf.depend(%r, %state)
  anf.return %ordered
}
anf.graph @again[%n, %u]() {
  %one = anf.constant 1
  %less = anf.primitive "ScalarSub"(%n, %one)
  %loop = anf.closure @loop
  %r = anf.call %loop(%less, %u)
  RETURN
}
anf.graph @done[%n]() {
  %r = anf.primitive "Blocks"()
  anf.return %r
}"""
LOOP = COUNTING.replace("RETURN", "anf.return %r")
RECURSION = COUNTING.replace(
    "RETURN", '%s = anf.primitive "ScalarAdd"(%r, %one)\nanf.return %s'
)


def test_a_million_iterations_hold_no_more_memory_than_ten():
    module = parse(LOOP)
    with registered(primitive("Blocks")(lambda: sys.getallocatedblocks())):
        short, long = run(module, [10]), run(module, [1_000_000])
    assert long.steps > 1_000_000
    assert long.value - short.value < 1000


def test_a_deep_recursion_returns():
    with registered(primitive("Blocks")(lambda: 0)):
        assert run(parse(RECURSION), [100_000]).value == 100_000


def test_an_endless_loop_stops():
    with pytest.raises(StepLimitError, match="not ended after 1000 steps"):
        run(parse(LOOP), [-1], max_steps=1000)


def test_an_endless_recursion_stops(monkeypatch):
    monkeypatch.setattr("xdsl_anf.evaluator.running.machine.MAX_DEPTH", 100)
    with pytest.raises(
        FaultError, match=r"(?s)calls nest over 100 deep.*88 more calls"
    ):
        run(parse(RECURSION), [-1])


@pytest.mark.parametrize(
    "text", [call_chain(1500), nested_closures(1500)], ids=range(2)
)
def test_inference_does_not_recurse_either(text):
    module = read_dat(text)
    entry = entry_of(module)
    for parameter in entry.parameters:
        parameter._type = entry_of(parse(STEP)).parameters[0].type
    infer_types(module)
    assert entry.return_op.value.type != UNKNOWN
    assert run(module, [X] * len(entry.parameters)).steps > 1000


def test_functions_are_values():
    module = parse("""
    anf.graph @main(%x) {
      %add = anf.constant #anf.primitive<"Add">
      %plus_x = anf.partial(%add, %x)
      %graphs = anf.constant (@twice)
      %zero = anf.constant 0
      %twice = anf.tuple_getitem(%graphs, %zero)
      %f = anf.partial(%twice, %plus_x)
      anf.return %f
    }
    anf.graph @twice(%f, %y) {
      %once = anf.call %f(%y)
      %again = anf.call %f(%once)
      anf.return %again
    }""")
    function = run(module, [X]).value
    assert function.arity == 1
    assert function(X).tolist() == [3, 6]


def program(body):
    return parse(f"""
    anf.graph @main(%x: tensor<2xf32>) {{
      %blank = anf.constant #anf.tensor<? : tensor<2xf32>>
      %dead = anf.constant #anf.problem<"DeadNode">
      %either = anf.ambiguous "grads"(%x, %x)
      %absent = anf.closure @absent
      %first = anf.closure @first
      %r = {body} loc("net.py":7:0)
      anf.return %r
    }}
    anf.graph @first(%a, %b) {{
      anf.return %a
    }}
    anf.graph @absent""")


def test_what_is_missing_may_be_passed_along():
    for name in ("blank", "dead", "either", "absent"):
        assert run(program(f"anf.call %first(%x, %{name})"), [X]).value is X


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('anf.primitive "Add"(%x, %blank)', "cannot run Add: .*data the dump left out"),
        ("anf.make_tuple(%x, %dead)", "the result holds a DeadNode"),
        ('anf.primitive "Neg"(%either)', "free variable grads, which fits 2 nodes"),
        ("anf.call %dead()", "DeadNode"),
        ("anf.call %absent()", "does not hold the graph absent"),
        ("anf.call %first(%x)", "first takes 2 arguments, but is given 1"),
        ("anf.call %x()", r"a tensor of shape \[2\] cannot be called"),
        ('anf.primitive "Mystery"(%x)', "cannot run Mystery: it has no kernel"),
        ('anf.primitive "Assign"(%x, %x)', "must be a Ref"),
        ('anf.primitive "Neg"(%x, %x)', "takes 1 operand"),
    ],
)
def test_it_never_guesses(body, message):
    with pytest.raises(FaultError, match=message) as error:
        run(program(body), [X])
    assert "net.py:7" in str(error.value)
