"""Evaluates generated programs, eagerly or by need. It shares nothing with the pass."""

from dataclasses import dataclass, field
from functools import partial

from xdsl.dialects.builtin import IntegerType, TupleType

from xdsl_anf import dialect as anf

_PRIME = 2**31 - 1
_MONADS = (anf.UMonadAttr, anf.IOMonadAttr)


class TooLongError(Exception):
    pass


@dataclass
class Outcome:
    result: object = None
    effects: list = field(default_factory=list)
    work: int = 0
    """How many primitives ran."""

    @property
    def by_monad(self):
        """The writes, and the output. MindSpore keeps the order within each."""
        output = [effect for effect in self.effects if effect[0] == "Emit"]
        return [effect for effect in self.effects if effect[0] != "Emit"], output


@dataclass(frozen=True)
class _Function:
    graph: anf.GraphOp | list
    """Or the type of a function from outside, which observes its arguments."""
    bound: tuple


class _Thunk:
    def __init__(self, compute):
        self.compute = compute

    def __call__(self):
        if self.compute is not None:
            self.value, self.compute = self.compute(), None
        return self.value


def evaluate(module, result_type, *, lazy=False):
    """Runs the entry, then observes all of its result, calling any function in it."""
    machine = _Machine(module, lazy)
    arguments = (lambda: 12, lambda: 35, partial(lambda cell: cell, [7]))
    result = machine.call(_Function(anf.entry_of(module), ()), arguments)
    machine.outcome.result = machine.observe(result, result_type)
    return machine.outcome


class _Machine:
    """Every value is held as a thunk. An eager run forces each as it is made."""

    def __init__(self, module, lazy):
        self.graphs, self.lazy = anf.graphs_of(module), lazy
        self.outcome, self.steps = Outcome(), 0

    def call(self, function, arguments):
        arguments = (*function.bound, *arguments)
        if isinstance(function.graph, list):
            *parameters, result = function.graph
            return self.sample(result, self.observe(arguments, tuple(parameters)))
        block = function.graph.block
        thunks = dict(zip(block.args, arguments, strict=True))
        for argument in () if self.lazy else block.args:
            _check_type(thunks[argument](), argument.type)
        for op in block.ops:
            operands = [thunks[operand] for operand in op.operands]
            if type(op) is anf.ReturnOp:
                return operands[0]()
            self.steps += 1
            if self.steps > 20_000:
                raise TooLongError
            thunk = thunks[op.result] = _Thunk(partial(self.step, op, operands))
            if not self.lazy:
                _check_type(thunk(), op.result.type)

    def step(self, op, operands):
        match type(op):
            case anf.ConstantOp:
                return _thunked(anf.to_python(op.value))
            case anf.ClosureOp:
                return _Function(self.graphs[op.symbol], tuple(operands))
            case anf.PartialOp:
                function = operands[0]()
                return _Function(function.graph, (*function.bound, *operands[1:]))
            case anf.CallOp:
                return self.call(operands[0](), operands[1:])
            case anf.MakeTupleOp:
                return tuple(operands)
            case anf.TupleGetItemOp:
                return operands[0]()[operands[1]()]()
            case anf.SwitchLayerOp:
                return operands[1]()[operands[0]()]()
            case anf.SwitchOp:
                return operands[1 if operands[0]() else 2]()
            case anf.DependOp | anf.UpdateStateOp:
                return operands[0]()
            case anf.LoadOp:
                return _read(operands[0]())
        values = [operand() for operand in operands]
        if op.primitive.prim_name not in ("Store", "Poke"):
            values = [_read(v) for v in values if not isinstance(v, _MONADS)]
        if op.primitive.prim_name == "TensorMove":
            return values[0]
        self.outcome.work += 1
        return self.primitive(op.primitive, values)

    def primitive(self, primitive, values):
        match primitive.prim_name:
            case "Mix":
                return _digest([primitive.get_attr("salt"), *values])
            case "Inspect":
                return _digest([self.observe(values[0], primitive.get_attr("of"))])
            case "Parity":
                return values[0] % 2
            case "IsOdd":
                return values[0] % 2 == 1
            case "IsPositive":
                return values[0] > 0
            case "Decrement":
                return values[0] - 1
            case "ScalarSub":
                return values[0] - values[1]
            case "ScalarLt":
                return values[0] < values[1]
            case "ScalarGt":
                return values[0] > values[1]
            case "Emit":
                self.outcome.effects.append(("Emit", *values))
                return _digest(values)
            case "Store" | "Poke" as name:
                self.outcome.effects.append((name, values[1]))
                values[0][0] = values[1]
                return values[1]
        raise AssertionError(f"no meaning for {primitive.prim_name}")

    def observe(self, value, type):
        """One number that depends on all of `value`, whose type `describe` gave."""
        if isinstance(type, list):
            arguments = [partial(self.sample, parameter) for parameter in type[:-1]]
            return self.observe(self.call(value, arguments), type[-1])
        if isinstance(type, tuple):
            pairs = zip(value, type, strict=True)
            return _digest([self.observe(element(), t) for element, t in pairs])
        return value

    def sample(self, type, number=5):
        if isinstance(type, list):
            return _Function(type, ())
        if isinstance(type, tuple):
            return tuple(partial(self.sample, element, number) for element in type)
        return number


def _read(value):
    return value[0] if isinstance(value, list) else value


def _digest(numbers):
    total = 17
    for number in numbers:
        total = (total * 1_000_003 + number) ** 2 % _PRIME
    return total


def _thunked(value):
    if isinstance(value, tuple):
        return tuple(partial(_thunked, element) for element in value)
    return value


def _check_type(value, type):
    if isinstance(type, TupleType):
        assert isinstance(value, tuple), f"{value} is not a {type}"
        for element, element_type in zip(value, type.types, strict=True):
            _check_type(element(), element_type)
    elif isinstance(type, IntegerType):
        assert isinstance(value, int), f"{value} is not a {type}"
    elif isinstance(type, anf.RefType):
        assert isinstance(value, list), f"{value} is not a {type}"
