"""Generates well-formed higher-order programs from a source of random choices.

Generation is directed by types, of which there are few, so that tuples and graphs are
often shared. `reference.py` gives the primitives their meaning.
"""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count
from typing import NamedTuple

from xdsl.dialects.builtin import i1, i64

from xdsl_anf import dialect as anf
from xdsl_anf.dialect.types import sequence_type

NUMBER, REF, STATE = "number", "ref", "state"


class Tuple(NamedTuple):
    elements: tuple


class Function(NamedTuple):
    parameters: tuple
    result: object


@dataclass(frozen=True)
class Features:
    branches: bool = True
    """Switches and recursion."""
    dynamic: bool = True
    """Run-time indexes and Depend."""
    escapes: bool = True
    effects: bool = True
    arithmetic: bool = False
    """Primitives that have kernels, and so can be folded."""


@dataclass
class Generated:
    module: object
    result: object
    """The type of the entry's result. It takes two numbers, then a Ref."""


@dataclass
class _Body:
    graph: anf.GraphOp
    values: list = field(default_factory=list)
    state: object = None


@lru_cache(maxsize=4096)
def primitive(name, **attrs):
    return anf.PrimitiveAttr(name, attrs, prim_type=anf.PrimType.USER_CUSTOM)


def generate(random, features=None, size=25):
    return _Generator(random, features or Features(), size).program()


class _Generator:
    def __init__(self, random, features, size):
        self.random, self.features = random, features
        self.size = self.fuel = size
        self.typed = self.chance(0.6)
        self.graphs, self.finished = [], []
        self.salts = count(1)
        pair = Tuple((NUMBER, NUMBER))
        self.data = [NUMBER, NUMBER, pair, pair, Tuple((NUMBER, pair, NUMBER))]
        self.types = list(self.data)
        for _ in range(2):
            function = Function(self.some(self.types, 0, 2), self.pick(self.types))
            self.types += [function, Tuple((self.pick(self.types), function))]

    def chance(self, probability):
        return self.random.randrange(100) >= 100 * (1 - probability)

    def pick(self, options):
        return options[self.random.randrange(len(options))]

    def some(self, options, least, most):
        return tuple(
            self.pick(options) for _ in range(self.random.randint(least, most))
        )

    def program(self):
        result = self.pick(self.types if self.features.escapes else self.data)
        main = self.graph((), (NUMBER, NUMBER, REF), name="main")
        if self.features.effects:
            main.state = self.add(main, anf.ConstantOp(anf.U), STATE)
        result = Tuple((result, *self.some(self.data, 0, 2)))
        values = []
        for type in result.elements:
            self.fuel = self.size
            values.append(self.value(main, type, 5, fresh=True))
        self.finish(main, result, 5, self.node(main, anf.MakeTupleOp, values, result))
        return Generated(anf.make_module(self.graphs, main.graph), describe(result))

    def ir_type(self, type):
        return _ir_type(type) if self.typed else anf.UNKNOWN

    def graph(self, captures, parameters, name=None):
        types = [*captures, *parameters]
        graph = anf.GraphOp(
            name or f"g{len(self.graphs)}",
            [self.ir_type(type) for type in types],
            captures=len(captures),
            public=name is not None,
        )
        self.graphs.append(graph)
        body = _Body(graph, list(zip(graph.arguments, types, strict=True)))
        body.state = next((v for v, type in body.values if type == STATE), None)
        return body

    def finish(self, body, type, depth, result=None):
        for _ in range(self.random.randint(0, 2) if body.state else 0):
            self.effect(body, depth - 1)
        result = result or self.value(body, type, depth, fresh=True)
        if body.state and isinstance(body.state.owner, anf.UpdateStateOp):
            result = self.node(body, anf.DependOp, [result, body.state], type)
        body.graph.block.add_op(anf.ReturnOp(result))

    def add(self, body, op, type):
        body.graph.block.add_op(op)
        if type != STATE:
            body.values.append((op.result, type))
        return op.result

    def node(self, body, op, operands, type):
        return self.add(body, op(operands, self.ir_type(type)), type)

    def apply(self, body, name, operands, type, **attrs):
        op = anf.PrimitiveOp(primitive(name, **attrs), operands, self.ir_type(type))
        return self.add(body, op, type)

    def constant(self, body, value, type=None):
        op = anf.ConstantOp(value, None if self.typed else anf.UNKNOWN)
        return self.add(body, op, type)

    def closure(self, body, graph, captures, type):
        op = anf.ClosureOp(graph.reference, captures, self.ir_type(type))
        return self.add(body, op, type)

    def call(self, body, callee, arguments, type):
        return self.add(body, anf.CallOp(callee, arguments, self.ir_type(type)), type)

    def value(self, body, type, depth, fresh=False):
        if type == STATE:
            return body.state
        at_hand = [value for value, other in body.values if other == type]
        spent = depth <= 0 or self.fuel <= 0
        reuse = not fresh and self.chance(0.6 if spent else 0.2)
        if at_hand and (reuse or type == REF or depth < -1):
            return self.pick(at_hand)
        self.fuel -= 1
        ways = [self.construct] * 2
        if self.fuel > -200 and (usable := self.usable(body, type)):
            ways += [partial(self.take_apart, *self.pick(usable))] * 4
        if not spent:
            ways += [self.read, self.result_of_call]
            ways += [self.branch, self.branch, self.loop] * self.features.branches
            ways += [self.depend] * self.features.dynamic
        return self.pick(ways)(body, type, depth - 1)

    def values(self, body, types, depth):
        return [self.value(body, type, depth) for type in types]

    def usable(self, body, type):
        """The tuples and functions at hand from which a `type` can be had."""
        return [(v, other) for v, other in body.values if _leads_to(other, type)]

    def take_apart(self, value, whole, body, type, depth):
        while whole != type:
            if isinstance(whole, Function):
                arguments = self.values(body, whole.parameters, min(depth, 1))
                value, whole = (
                    self.call(body, value, arguments, whole.result),
                    whole.result,
                )
            else:
                parts = enumerate(whole.elements)
                slot = self.pick(
                    [i for i, t in parts if t == type or _leads_to(t, type)]
                )
                value, whole = (
                    self.element(body, value, whole, slot),
                    whole.elements[slot],
                )
        return value

    def element(self, body, value, type, slot):
        index = self.constant(body, slot - len(type.elements) * self.chance(0.2))
        return self.node(body, anf.TupleGetItemOp, [value, index], type.elements[slot])

    def construct(self, body, type, depth):
        if isinstance(type, Function):
            return self.function(body, type, depth)
        if isinstance(type, Tuple):
            if type in self.data and self.chance(0.1):
                return self.constant(body, self.literal(type), type)
            elements = self.values(body, type.elements, depth + (self.fuel > 0))
            return self.node(body, anf.MakeTupleOp, elements, type)
        if depth < -2:
            return self.constant(body, self.literal(type), type)
        if self.features.escapes and self.chance(0.15):
            whole = self.pick(self.types)
            operand = self.value(body, whole, depth)
            of = anf.to_attribute(describe(whole))
            return self.apply(body, "Inspect", [operand], NUMBER, of=of)
        if self.features.arithmetic and self.chance(0.3):
            return self.arithmetic(body, "ScalarSub", NUMBER, depth)
        operands = self.values(body, [NUMBER] * self.pick((1, 2, 2)), depth)
        if self.features.effects and self.chance(0.1):
            return self.apply(body, "Emit", operands, NUMBER, side_effect_io=True)
        return self.apply(body, "Mix", operands, NUMBER, salt=next(self.salts))

    def arithmetic(self, body, name, type, depth):
        first, second = (
            self.constant(body, self.literal(NUMBER), NUMBER) for _ in "ab"
        )
        if self.chance(0.5):
            first = self.value(body, NUMBER, depth)
        return self.apply(body, name, [first, second], type)

    def literal(self, type):
        if isinstance(type, Tuple):
            return tuple(map(self.literal, type.elements))
        return next(self.salts)

    def function(self, body, type, depth):
        """A closure of a new or a shared graph, with arguments bound by partials."""
        size = len(type.parameters)
        fitting = [
            (graph, captures, other.parameters[: len(other.parameters) - size])
            for graph, captures, other in self.finished
            if other.result == type.result
            and other.parameters[len(other.parameters) - size :] == type.parameters
            and {REF, STATE}.isdisjoint(
                other.parameters[: len(other.parameters) - size]
            )
        ]
        if fitting and (self.fuel <= -50 or self.chance(0.5)):
            graph, captures, bound = self.pick(fitting)
            if self.fuel <= 0 and any(t not in self.data for t in (*captures, *bound)):
                graph = None
        else:
            graph = None
        if graph is None:
            kinds = self.types if depth > 0 and self.fuel > 0 else self.data
            captures, bound = self.some(kinds, 0, 1), self.some(kinds, 0, 2)
            inner = self.graph(captures, bound + type.parameters)
            self.finish(inner, type.result, min(max(depth, 0), 3))
            graph, whole = inner.graph, Function(bound + type.parameters, type.result)
            self.finished.append((graph, captures, whole))
        captured = self.values(body, captures, depth - 1)
        whole = Function(bound + type.parameters, type.result)
        function = self.closure(body, graph, captured, whole)
        while bound:
            taken = self.random.randint(1, len(bound))
            arguments, bound = (
                self.values(body, bound[:taken], depth - 1),
                bound[taken:],
            )
            rest = Function(bound + type.parameters, type.result)
            function = self.node(body, anf.PartialOp, [function, *arguments], rest)
        return function

    def read(self, body, type, depth):
        holders = [t for t in self.types if isinstance(t, Tuple) and type in t.elements]
        holder = self.pick(holders or [Tuple((type, NUMBER))])
        if self.features.dynamic and self.chance(0.15):
            holder = Tuple((type, type))
            source = self.value(body, holder, depth)
            number = self.value(body, NUMBER, depth)
            index = self.apply(body, "Parity", [number], NUMBER)
            if isinstance(type, Function):
                return self.node(body, anf.SwitchLayerOp, [index, source], type)
            return self.node(body, anf.TupleGetItemOp, [source, index], type)
        source = self.value(body, holder, depth + 1)
        slot = self.pick([i for i, t in enumerate(holder.elements) if t == type])
        return self.element(body, source, holder, slot)

    def result_of_call(self, body, type, depth):
        known = [t for t in self.types if isinstance(t, Function) and t.result == type]
        new = Function(self.some(self.types, 0, 2), type)
        function = self.pick(known) if known and self.chance(0.7) else new
        callee = self.value(body, function, depth)
        return self.call(
            body, callee, self.values(body, function.parameters, depth), type
        )

    def branch(self, body, type, depth):
        if self.features.arithmetic and self.chance(0.4):
            condition = self.arithmetic(
                body, self.pick(("ScalarLt", "ScalarGt")), bool, 0
            )
        else:
            number = self.value(body, NUMBER, depth)
            condition = self.apply(body, "IsOdd", [number], bool)
        arm = type if self.chance(0.3) else Function(self.some(self.types, 1, 2), type)
        arms = [self.value(body, arm, depth, fresh=True) for _ in range(2)]
        chosen = self.node(body, anf.SwitchOp, [condition, *arms], arm)
        if arm == type:
            return chosen
        result = self.call(body, chosen, self.values(body, arm.parameters, depth), type)
        if self.chance(0.4):
            # One arm has a caller of its own, which may need less than the other arm.
            arguments = self.values(body, arm.parameters, depth)
            alone = self.call(body, arms[0], arguments, type)
            result = self.node(body, anf.SwitchOp, [condition, result, alone], type)
        return result

    def depend(self, body, type, depth):
        operands = self.values(body, (type, self.pick(self.data)), depth)
        return self.node(body, anf.DependOp, operands, type)

    def loop(self, body, type, depth):
        """`head(n, carried...)` goes round `n` times, in tail position or not."""
        types = (NUMBER, *self.some(self.types, 1, 3))
        head, step, done = (self.graph(*s) for s in (((), types), *[(types, ())] * 2))
        arm = Function((), type)
        arms = [
            self.closure(head, g.graph, head.graph.arguments, arm) for g in (step, done)
        ]
        condition = self.apply(head, "IsPositive", head.graph.arguments[:1], bool)
        chosen = self.node(head, anf.SwitchOp, [condition, *arms], arm)
        self.finish(head, type, 0, self.call(head, chosen, [], type))
        self.finish(done, type, 2)

        fewer = self.apply(step, "Decrement", step.graph.arguments[:1], NUMBER)
        carried = self.values(step, types[1:], 2)
        again = self.closure(step, head.graph, [], None)
        result = self.call(step, again, [fewer, *carried], type)
        self.finish(step, type, 2, result if self.chance(0.6) else None)

        rounds = self.constant(body, self.random.randint(0, 3))
        arguments = [rounds, *self.values(body, types[1:], depth)]
        return self.call(
            body, self.closure(body, head.graph, [], None), arguments, type
        )

    def effect(self, body, depth):
        ref = self.value(body, REF, 0)
        kind = self.pick(
            ("Assign", "Load", "Poke", "call", "call")[: 3 + 2 * (depth > 0)]
        )
        if kind == "call":
            function = Function(
                (self.pick(self.types), REF, STATE), self.pick(self.data)
            )
            callee = self.value(body, function, 0)
            if self.features.branches and self.chance(0.3):
                odd = self.apply(body, "IsOdd", [self.value(body, NUMBER, 1)], bool)
                arms = [odd, callee, self.function(body, function, depth)]
                callee = self.node(body, anf.SwitchOp, arms, function)
            arguments = self.values(body, function.parameters, depth)
            done = self.call(body, callee, arguments, function.result)
        elif kind == "Load":
            done = self.node(body, anf.LoadOp, [ref, body.state], NUMBER)
        else:
            # Only its monad says that Poke has an effect.
            attrs = {"side_effect_mem": True} if kind == "Assign" else {}
            operands = [ref, self.value(body, NUMBER, depth), body.state]
            name = "Store" if kind == "Assign" else kind
            done = self.apply(body, name, operands, NUMBER, **attrs)
        body.state = self.node(body, anf.UpdateStateOp, [body.state, done], STATE)


@lru_cache(maxsize=4096)
def _ir_type(type):
    if isinstance(type, Tuple):
        return sequence_type(map(_ir_type, type.elements))
    ref = anf.RefType(anf.tensor_type(i64, ()))
    return {NUMBER: i64, REF: ref, STATE: anf.UMONAD, bool: i1}.get(type, anf.FUNC)


@lru_cache(maxsize=4096)
def _leads_to(whole, type):
    if isinstance(whole, Function) and STATE not in whole.parameters:
        parts = (whole.result,)
    else:
        parts = whole.elements if isinstance(whole, Tuple) else ()
    return any(part == type or _leads_to(part, type) for part in parts)


def describe(type):
    """A type as an attribute can hold it: a list is a function, its result last."""
    if isinstance(type, Function):
        return [*map(describe, type.parameters), describe(type.result)]
    return tuple(map(describe, type.elements)) if isinstance(type, Tuple) else 0
