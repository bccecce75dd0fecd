"""The body of a `linalg.generic`, lowered once for all the points of its loops.

An output that is reduced must match one of the forms in `accumulators`. If one does
not, the op loops over its reduction dimensions, and over those only.
"""

from collections.abc import Sequence
from typing import TypeAlias

from xdsl.ir import Block, SSAValue

from ..building import control, shapes
from ..building.converter import Converter
from ..building.shapes import Size
from ..building.spaces import Access, Space, along
from ..building.values import Type, Unsupported, Value
from .accumulators import dependents, match_accumulators

Operands: TypeAlias = Sequence[tuple[Value, Access]]


def lower_generic(
    b: Converter, space: Space, body: Block, inputs: Operands, outputs: Operands
) -> list[Value]:
    *ops, terminator = body.ops
    if len(terminator.operands) != len(outputs):
        raise Unsupported("it does not yield one value for each output")
    if 0 in space.sizes:
        return [init for init, _ in outputs]
    arguments = body.args[len(inputs) :]
    reduced: dict[SSAValue, tuple[SSAValue, list[int]]] = {
        argument: (yielded, loops)
        for argument, yielded, (_, access) in zip(
            arguments, terminator.operands, outputs, strict=False
        )
        if (loops := space.absent_from(access))
    }
    carried, steps = dependents(ops, list(reduced))
    reducers = match_accumulators(reduced, carried)
    if reducers is None or not all(op.results and not op.regions for op in steps):
        return _loop(b, space, body, inputs, outputs)

    with b.within(space):
        b.enter(body, [space.read(*operand) for operand in (*inputs, *outputs)])
        for op in ops:
            if op not in steps:
                b.lower(op)
        lanes = [
            reducers[argument](b, space) if argument in reducers else b[yielded]
            for argument, yielded in zip(arguments, terminator.operands, strict=True)
        ]
    return [
        space.write(lane, *output) for lane, output in zip(lanes, outputs, strict=True)
    ]


def _loop(
    b: Converter, space: Space, body: Block, inputs: Operands, outputs: Operands
) -> list[Value]:
    """One step for each point of the reduction dimensions, in their order."""
    loops = space.absent_from(outputs[0][1])
    if any(space.absent_from(access) != loops for _, access in outputs):
        raise Unsupported(
            "its outputs are reduced over different loops, by no primitive"
        )
    kept = space.varying(set(range(len(space.sizes))).difference(loops))
    access = along(kept)

    def step(count: Value, totals: Sequence[Value]) -> list[Value]:
        fixed: dict[int, Value] = {}
        for loop in reversed(loops[1:]):
            fixed[loop] = b.apply("Mod", count, space.sizes[loop])
            count = b.apply("FloorDiv", count, space.sizes[loop])
        point = Space(b, space.sizes, {**fixed, loops[0]: count})
        lanes = [point.read(*operand) for operand in inputs]
        lanes += [point.read(total, access) for total in totals]
        with b.within(point):
            return [point.fill(lane, kept) for lane in b.inline(body, lanes)]

    stop: Size = shapes.multiply(b, *(space.sizes[loop] for loop in loops))
    bounds = shapes.as_value(b, 0), shapes.as_value(b, stop), shapes.as_value(b, 1)
    initial = [space.fill(space.read(*output), kept) for output in outputs]
    types = [Type.tensor(value.dtype, value.shape) for value in initial]
    totals = control.counted_loop(b, bounds, initial, types, step)
    return [
        space.write(space.read(total, access), *output)
        for total, output in zip(totals, outputs, strict=True)
    ]
