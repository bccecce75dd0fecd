"""Generated `func`, `arith` and `scf` programs agree with xDSL's own interpreter."""

import random

import numpy as np
import pytest
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, f64
from xdsl.interpreter import Interpreter
from xdsl.interpreters.arith import ArithFunctions
from xdsl.interpreters.func import FuncFunctions
from xdsl.interpreters.scf import ScfFunctions

from support.fuzzing import case_count
from support.lowering import lowered
from support.mlir import parse_with_xdsl_alone, run_passes
from xdsl_anf.evaluator import run

TYPES = ("i32", "i64", "f64")
INTEGER_OPS = ("addi", "subi", "muli", "andi", "ori", "xori")
FLOAT_OPS = ("addf", "subf", "mulf", "minimumf", "maximumf")


class Program:
    """Writes functions line by line. A scope lists the values in sight, by type."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines, self.functions, self.count = [], [], 0
        for name in ("f", "g", "main"):
            self.function(name)

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def add(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def some_types(self):
        return self.rng.choices(TYPES, k=self.rng.randint(1, 3))

    def pick(self, scope, type):
        return self.rng.choice([name for name, own in scope if own == type][-4:])

    def picks(self, scope, types):
        return ", ".join(self.pick(scope, type) for type in types)

    def results(self, scope, types):
        names = [self.fresh() for _ in types]
        scope += zip(names, types, strict=True)
        return ", ".join(names)

    def function(self, name):
        scope, results = [(self.fresh(), type) for type in TYPES], self.some_types()
        parameters = ", ".join(f"{value}: {type}" for value, type in scope)
        visibility = "" if name == "main" else "private"
        self.lines.append(
            f"func.func {visibility} @{name}({parameters}) -> ({', '.join(results)}) {{"
        )
        self.region(scope, results, "func.return", depth=0)
        self.functions.append((name, results))

    def region(self, outer, types, terminator, depth):
        scope = list(outer)
        simple = (self.constant, self.arithmetic, self.arithmetic, self.divide)
        nested = (self.branch, self.loop, self.repeat, self.call) if depth < 2 else ()
        for _ in range(self.rng.randint(0, 3) if depth else 7):
            self.rng.choice(simple + nested)(scope, depth + 1)
        self.lines.append(
            f"{terminator} {self.picks(scope, types)} : {', '.join(types)} }}"
        )

    def constant(self, scope, _):
        type = self.rng.choice(TYPES)
        number = self.rng.choice((0, 1, -1, 7, 2**31 - 1, -(2**31)))
        text = f"{number}.0" if type == "f64" else number
        scope.append((self.add(f"arith.constant {text} : {type}"), type))

    def arithmetic(self, scope, _):
        type = self.rng.choice(TYPES)
        op = self.rng.choice(FLOAT_OPS if type == "f64" else INTEGER_OPS)
        scope.append(
            (self.add(f"arith.{op} {self.picks(scope, [type] * 2)} : {type}"), type)
        )

    def divide(self, scope, _):
        type, op = (
            self.rng.choice(TYPES[:2]),
            self.rng.choice(("divsi", "remsi", "floordivsi")),
        )
        divisor = self.add(f"arith.constant {self.rng.choice((2, -3, 10))} : {type}")
        text = f"arith.{op} {self.pick(scope, type)}, {divisor} : {type}"
        scope.append((self.add(text), type))

    def call(self, scope, _):
        if self.functions:
            (name, types), arguments = (
                self.rng.choice(self.functions),
                self.picks(scope, TYPES),
            )
            self.lines.append(
                f"{self.results(scope, types)} = func.call @{name}({arguments})"
                f" : ({', '.join(TYPES)}) -> ({', '.join(types)})"
            )

    def branch(self, scope, depth):
        outer, types, type = list(scope), self.some_types(), self.rng.choice(TYPES[:2])
        predicate = self.rng.choice(("eq", "ne", "slt", "sle", "sgt", "sge"))
        condition = self.add(
            f"arith.cmpi {predicate}, {self.picks(scope, [type] * 2)} : {type}"
        )
        self.lines.append(
            f"{self.results(scope, types)} = scf.if {condition}"
            f" -> ({', '.join(types)}) {{"
        )
        self.region(outer, types, "scf.yield", depth)
        self.lines.append("else {")
        self.region(outer, types, "scf.yield", depth)

    def loop(self, scope, depth):
        outer, types, i = list(scope), self.some_types(), self.fresh()
        start, stop, step = (
            self.add(f"arith.constant {self.rng.randint(*bounds)} : i32")
            for bounds in ((-2, 1), (0, 3), (1, 3))
        )
        carried = [(self.fresh(), type) for type in types]
        initial = ", ".join(
            f"{name} = {self.pick(outer, type)}" for name, type in carried
        )
        self.lines.append(
            f"{self.results(scope, types)} = scf.for {i} = {start} to {stop}"
            f" step {step} iter_args({initial}) -> ({', '.join(types)}) : i32 {{"
        )
        self.region([*outer, (i, "i32"), *carried], types, "scf.yield", depth)

    def repeat(self, scope, depth):
        """An `scf.while` that counts down, and changes its state before the test."""
        outer, type = list(scope), self.rng.choice(TYPES)
        start = self.add(f"arith.constant {self.rng.randint(0, 3)} : i32")
        n, state, left, passed = (self.fresh() for _ in range(4))
        self.lines.append(
            f"{self.results(scope, ['i32', type])} = scf.while ({n} = {start},"
            f" {state} = {self.pick(outer, type)}) : (i32, {type}) -> (i32, {type}) {{"
        )
        before = [*outer, (n, "i32"), (state, type)]
        self.arithmetic(before, depth)
        one = self.add("arith.constant 1 : i32")
        more, less = (
            self.add(f"arith.cmpi sge, {n}, {one} : i32"),
            self.add(f"arith.subi {n}, {one} : i32"),
        )
        self.lines.append(
            f"scf.condition({more}) {less}, {self.pick(before, type)} : i32, {type}"
            f" }} do {{ ^bb0({left}: i32, {passed}: {type}):"
        )
        after = [*outer, (left, "i32"), (passed, type)]
        self.branch(after, depth + 1)
        self.lines.append(
            f"scf.yield {left}, {self.pick(after, type)} : i32, {type} }}"
        )


@pytest.mark.parametrize("seed", range(case_count(20)))
def test_agrees_with_xdsl(seed):
    program = Program(seed)
    text = "\n".join(program.lines)
    reference = Interpreter(parse_with_xdsl_alone(text))
    for functions in (ArithFunctions, FuncFunctions, ScfFunctions):
        reference.register_implementations(functions())
    plain = run_passes(lowered(text), "anf-validate{strict=true}")
    optimised = run_passes(lowered(text), "canonicalize,cse,anf-dce,anf-validate")
    rng = program.rng
    for bound in (5, 2**31):
        numbers = (
            rng.randrange(-bound, bound),
            rng.randrange(-bound, bound) * bound,
            rng.random(),
        )
        given = (
            IntegerAttr(numbers[0], 32),
            IntegerAttr(numbers[1], 64),
            FloatAttr(numbers[2], f64),
        )
        expected = tuple(r.value.data for r in reference.call_op("main", given))
        inputs = list(map(np.array, numbers, ("i4", "i8", "f8")))
        for module in (plain, optimised):
            actual = tuple(output.item() for output in run(module, inputs).outputs)
            np.testing.assert_equal(actual, expected, text)
