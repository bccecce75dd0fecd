"""Branches and loops, as switches between graphs and as tail calls; assertions."""

from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Block, Operation, SSAValue

from . import shapes
from .converter import Converter
from .reductions import reduce_axes
from .values import INDEX, Type, Value


def arm(
    b: Converter, role: str, type: Type, build: Callable[[], Value | None]
) -> Value:
    """A function of no arguments, so that nothing of it runs unless it is chosen."""
    return b.bind(b.new_graph(role, (), type, build))


def branch(b: Converter, condition: Value, if_true: Value, if_false: Value) -> Value:
    """Calls one of two functions."""
    return b.call(Value.of(b.builder.either(condition.ssa, if_true.ssa, if_false.ssa)))


def dispatch(
    b: Converter, key: Value, cases: Sequence[tuple[int, Value]], default: Value
) -> Value:
    """Calls the function of the first case that equals `key`, else `default`."""
    index = b.scalar(len(cases), np.dtype(np.int32))
    for position, (number, _) in reversed(list(enumerate(cases))):
        case = b.cast(b.scalar(number, np.dtype(np.int64)), key.dtype)
        index = b.select(b.apply("Equal", key, case), position, index)
    arms = [*(function.ssa for _, function in cases), default.ssa]
    return b.call(Value.of(b.builder.choose(index.ssa, arms)))


def counted_loop(
    b: Converter,
    bounds: tuple[Value, Value, Value],
    initial: Sequence[Value],
    types: Sequence[Type],
    body: Callable[[Value, Sequence[Value]], Sequence[Value]],
) -> list[Value]:
    """`for i in range(*bounds): carried = body(i, carried)`, with a positive step."""
    lower_body = b.for_later(body)

    def iterate(_: object, i: SSAValue, *carried: SSAValue) -> list[SSAValue]:
        following = lower_body(Value.of(i), [Value.of(x) for x in carried])
        return [value.ssa for value in following or ()]

    start, stop, step = bounds
    results = b.builder.for_loop(
        (start.ssa, stop.ssa, step.ssa),
        [value.ssa for value in initial],
        iterate,
        [type.attribute for type in types],
    )
    return [Value.of(result) for result in results]


def repeat(
    b: Converter,
    count: shapes.Size,
    initial: Sequence[Value],
    body: Callable[[Value, Sequence[Value]], Sequence[Value]],
) -> list[Value]:
    """`for i in range(count): carried = body(i, carried)`."""
    bounds = b.scalar(0, INDEX), shapes.as_value(b, count), b.scalar(1, INDEX)
    return counted_loop(b, bounds, initial, [value.type for value in initial], body)


def while_loop(
    b: Converter, op: Operation, test: Block, body: Block, initial: Sequence[Value]
) -> list[Value]:
    """The loop `op`. `test` gives a condition, and what goes on to `body` or leaves.

    If it gives only a condition, its own arguments go on.
    """
    type = Type.packed(b.types_of(op.results))

    def header(*carried: Value) -> Value:
        condition, *passed = b.inline(test, carried)
        if len(passed) < len(op.results):
            passed = carried
        go_on = arm(b, "body", type, lambda: b.call(loop, b.inline(body, passed)))
        leave = arm(b, "exit", type, lambda: b.pack(passed))
        return branch(b, shapes.reshape(b, condition, ()), go_on, leave)

    loop = b.new_graph("loop", b.types_of(test.args), type, header)
    return b.unpack(b.call(loop, initial), len(op.results))


def require_everywhere(b: Converter, condition: Value, message: str) -> None:
    """Stops the run with `message`, unless all of `condition` holds."""
    everywhere = reduce_axes(b, "All", condition, range(len(condition.shape)))
    holds = shapes.reshape(b, everywhere, ())
    attributes = {"summarize": 1, "message": message}
    done = Type.tensor(np.dtype(np.int32), [1])
    b.primitive("Assert", [holds, b.make_tuple([holds])], done, attributes, effect=True)
