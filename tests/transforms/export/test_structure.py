"""Structured control flow against the interpreter."""

from random import Random

import numpy as np
import pytest

from support.corpus import over_corpus
from support.fuzzing import case_count
from support.mlir import parse
from support.running import arrays_in, assert_close
from support.structured import run_function
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.running.inputs import default_inputs
from xdsl_anf.transforms.export.prepare import prepare
from xdsl_anf.transforms.export.structure import structure
from xdsl_anf.transforms.simplify import AnfSimplifyPass

INT, BOOL, REF = "tensor<i64>", "tensor<i1>", "!anf.ref<tensor<i64>>"
PARAMETERS = f"%fuel: {INT}, %x: {INT}, %w: {REF}"


def constant(name, number):
    return f"%{name} = anf.constant #anf.tensor<{number} : {INT}>"


def apply(result, name, *operands, type=INT):
    listed = ", ".join(f"%{operand}" for operand in operands)
    return f'%{result} = anf.primitive "{name}"({listed}) : {type}'


def graph(name, *lines):
    visibility = "" if name == "main" else "private"
    body = "\n".join(lines)
    return f"anf.graph {visibility} @{name}({PARAMETERS}) {{\n{body}\n}}\n"


def jump(test, then, otherwise, arguments="%fuel, %x, %w"):
    return (
        f"%then = anf.closure @{then}\n%else = anf.closure @{otherwise}\n"
        f"%arm = anf.switch(%{test}, %then, %else)\n"
        f"%result = anf.call %arm({arguments}) : {INT}\nanf.return %result"
    )


def flow_graph(random, size):
    """Blocks that jump anywhere, by a hash of their data, until the fuel is spent."""
    text = graph("leave", apply("y", "Sub", "x", "w"), "anf.return %y")
    for block in range(size):
        anywhere = random.random() < 0.4
        later = range(0 if anywhere else block + 1, size)
        targets = [random.choice([*(f"b{n}" for n in later), "leave"]) for _ in "ab"]
        text += graph(
            f"b{block}",
            constant("zero", 0),
            apply("test", "Greater", "fuel", "zero", type=BOOL),
            jump("test", f"work{block}", "leave" if anywhere else f"work{block}"),
        )
        text += graph(
            f"work{block}",
            *map(constant, ("one", "k", "m", "half"), (1, 3 + block, 101, 50)),
            apply("scaled", "Mul", "x", "k"),
            apply("mixed", "Add", "scaled", "w"),
            apply("y", "FloorMod", "mixed", "m"),
            apply("done", "Assign", "w", "x") if random.random() < 0.4 else "",
            apply("left", "Sub", "fuel", "one"),
            apply("test", "Less", "y", "half", type=BOOL),
            jump("test", *targets, "%left, %y, %w"),
        )
    call = f"%f = anf.closure @b0\n%y = anf.call %f(%fuel, %x, %w) : {INT}"
    return graph("main", call, apply("z", "Add", "y", "w"), "anf.return %z") + text


def check(module, *inputs):
    inputs = [np.array(number) for number in inputs]
    expected = run(module, inputs)
    structured = structure(module)
    assert structured.faults == []
    structured.module.verify()
    entry = structured.functions[0]
    result, *written = run_function(structured, entry, inputs)
    after = {weight.index: weight.value for weight in expected.changed}
    assert result == expected.value
    assert set(after) <= set(entry.written)
    assert written == [after.get(index, inputs[index]) for index in entry.written]
    return structured


def count(structured, name):
    return sum(op.name == name for op in structured.module.walk())


def test_fuzz_any_flow_graph_is_structured():
    loops = 0
    for seed in range(case_count(0) // 50 + 60):
        random = Random(seed)
        module = parse(flow_graph(random, random.randint(1, 6)))
        for _ in range(2):
            structured = check(module, 12, random.randrange(100), random.randrange(100))
        assert len(structured.functions) == 1
        loops += count(structured, "scf.while") > 0
    assert loops > 10


@pytest.mark.parametrize("early_return", [False, True])
def test_branches_in_a_row_are_neither_copied_nor_nested(early_return):
    size, text = 150, ""
    for block in range(size):
        following = f"b{block + 1}"
        text += graph(
            "main" if block == 0 else f"b{block}",
            constant("k", block),
            apply("test", "Equal", "x", "k", type=BOOL),
            jump("test", f"then{block}", following),
        )
        go_on = (
            f"%f = anf.closure @{following}\n%r = anf.call %f(%fuel, %y, %w) : {INT}"
        )
        end = "anf.return %y" if early_return else f"{go_on}\nanf.return %r"
        text += graph(f"then{block}", apply("y", "Add", "x", "fuel"), end)
    structured = check(parse(text + graph(f"b{size}", "anf.return %x")), 7, 100, 0)
    assert count(structured, "scf.if") < 3 * size
    assert str(structured.module)


def test_a_write_through_a_ref_that_was_chosen_at_run_time_is_refused():
    module = parse(f"""
    anf.graph @main(%c: {BOOL}, %v: {REF}, %w: {REF}) {{
      %chosen = anf.switch(%c, %v, %w) : {REF}
      {constant("one", 1)}
      {apply("done", "Assign", "chosen", "one")}
      {apply("y", "Neg", "w")}
      anf.return %y
    }}""")
    assert "chosen at run time" in structure(module).faults[0].message


def test_a_loop_with_two_exits_changes_a_local_tensor_in_place():
    add = 'anf.primitive "InplaceAddExt"(%w, %x) <kind = "PrimFunc">'
    text = graph(
        "main",
        apply("sum", "Neg", "x", type=REF),
        f"%f = anf.closure @head\n%y = anf.call %f(%fuel, %x, %sum) : {INT}",
        "anf.return %y",
    )
    test = apply("test", "Less", "w", "fuel", type=BOOL)
    text += graph("head", test, jump("test", "body", "leave"))
    text += graph(
        "body",
        f"%more = {add} : {REF}",
        apply("test", "Equal", "more", "x", type=BOOL),
        jump("test", "leave", "head", "%fuel, %x, %more"),
    )
    text += graph("leave", apply("y", "Neg", "w"), "anf.return %y")
    module = parse(text)
    prepare(module, lambda node: node.definition.pure is None, AnfSimplifyPass())
    assert count(check(module, 10, 3, 0), "scf.while") == 1


def test_every_fault_is_listed():
    module = parse(f"""
    anf.graph @main(%x: {INT}) {{
      %f = anf.closure @absent
      %y = anf.call %f(%x) : {INT}
      %c = anf.constant #anf.tensor<? : {INT}>
      {apply("z", "Add", "y", "c")}
      anf.return %z
    }}
    anf.graph private @absent""")
    first, second = (fault.message for fault in structure(module).faults)
    assert "does not hold" in first
    assert "left out" in second


@over_corpus(
    "mindir/value_and_grad_if/model.mindir",
    "mindir/for_break_continue/model.mindir",
    "mindir/recursion_*/model.mindir",
    "mindir/switch_layer/model.mindir",
    "mindir/while_nested/model.mindir",
)
def test_real_control_flow(path):
    module = load(path)
    assert prepare(module, lambda node: True, AnfSimplifyPass()) == []
    structured = structure(module)
    assert structured.faults == []
    entry = structured.functions[0]
    given, held = arrays_in(path.parent / "inputs.npz"), default_inputs(entry.graph)
    inputs = [given.get(f"arg{p.index}", held.get(p.index)) for p in entry.parameters]
    results = run_function(structured, entry, inputs)
    expected = arrays_in(path.parent / "expected.npz")
    for result, wanted in zip(results, expected.values(), strict=True):
        assert_close(np.asarray(result), wanted)
