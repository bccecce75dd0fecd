"""Branches and loops, as switches between graphs and as tail calls."""

from collections.abc import Callable, Sequence

import numpy as np

from ....dialect import SwitchLayerOp, SwitchOp
from .builder import FUNCTION, Builder
from .values import Type, Value


def arm(b: Builder, role: str, type: Type, build: Callable[[], Value | None]) -> Value:
    """A function of no arguments, so that nothing of it runs unless it is chosen."""
    return b.bind(b.new_graph(role, (), type, build))


def branch(b: Builder, condition: Value, if_true: Value, if_false: Value) -> Value:
    """Calls one of two functions."""
    targets = if_true.targets + if_false.targets
    operands = (condition, if_true, if_false)
    return b.call(b.node(SwitchOp, operands, FUNCTION, targets=targets))


def dispatch(
    b: Builder, key: Value, cases: Sequence[tuple[int, Value]], default: Value
) -> Value:
    """Calls the function of the first case that equals `key`, else `default`."""
    index = b.scalar(len(cases), np.dtype(np.int32))
    for position, (number, _) in reversed(list(enumerate(cases))):
        case = b.cast(b.scalar(number, np.dtype(np.int64)), key.dtype)
        index = b.select(b.apply("Equal", key, case), position, index)
    arms = [*(function for _, function in cases), default]
    targets = tuple(function.targets[0] for function in arms)
    operands = (index, b.make_tuple(arms))
    return b.call(b.node(SwitchLayerOp, operands, FUNCTION, targets=targets))


def counted_loop(
    b: Builder,
    bounds: tuple[Value, Value, Value],
    initial: Sequence[Value],
    types: Sequence[Type],
    body: Callable[[Value, Sequence[Value]], Sequence[Value]],
) -> list[Value]:
    """`for i in range(*bounds): carried = body(i, carried)`, with a positive step."""
    start, stop, step = bounds
    type = Type.packed(types)

    def header(i: Value, *carried: Value) -> Value:
        def again() -> Value:
            following = body(i, carried)
            return b.call(loop, [b.apply("Add", i, step), *following])

        go_on = arm(b, "body", type, again)
        leave = arm(b, "exit", type, lambda: b.pack(carried))
        return branch(b, b.apply("Less", i, stop), go_on, leave)

    loop = b.new_graph("loop", [start.type, *types], type, header)
    return b.unpack(b.call(loop, [start, *initial]))
