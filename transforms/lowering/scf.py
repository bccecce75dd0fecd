"""`scf`: each region is a graph, chosen by a switch. A loop is a tail call."""

from collections.abc import Callable, Sequence

from xdsl.dialects import scf
from xdsl.ir import Operation, Region, SSAValue

from ...dialect.external.scf import ForallOp
from ...dialect.external.tensor import ParallelInsertSliceOp
from .building import control, numbers, shapes
from .building.constants import integers
from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Type, Unsupported, Value
from .tensor import insert_slice, mixed

LOWERINGS = Lowerings()

LOWERINGS.terminators(
    scf.YieldOp,
    scf.ConditionOp,
    scf.ReduceOp,
    scf.ReduceReturnOp,
    "scf.forall.in_parallel",
)


def region_arm(
    b: Converter, op: Operation, role: str, region: Region, inputs: Sequence[Value] = ()
) -> Value:
    """A region of `op` that gives its results, as a function of no arguments."""
    block = region.first_block
    return control.arm(
        b,
        role,
        Type.packed(b.types_of(op.results)),
        lambda: b.pack(()) if block is None else b.run(block, inputs),
    )


@LOWERINGS.of(scf.IfOp, elementwise=True)
def _if(b: Converter, op: scf.IfOp, condition: Value) -> list[Value]:
    if b.space is None:
        if_true = region_arm(b, op, "then", op.true_region)
        if_false = region_arm(b, op, "else", op.false_region)
        return b.unpack(control.branch(b, condition, if_true, if_false))

    # The points of a tensor op differ in the arm that they take.
    def results(region: Region, where: Value) -> list[Value]:
        block = region.first_block
        return [] if block is None else b.masked(where, lambda: b.inline(block))

    taken = results(op.true_region, condition)
    others = results(op.false_region, b.apply("LogicalNot", condition))
    return [b.select(condition, x, y) for x, y in zip(taken, others, strict=False)]


@LOWERINGS.of(scf.IndexSwitchOp)
def _index_switch(b: Converter, op: scf.IndexSwitchOp, key: Value) -> list[Value]:
    arms = [region_arm(b, op, "case", region) for region in op.case_regions]
    cases = list(zip(integers(op.cases), arms, strict=True))
    default = region_arm(b, op, "default", op.default_region)
    return b.unpack(control.dispatch(b, key, cases, default))


@LOWERINGS.of(scf.ExecuteRegionOp)
def _execute_region(b: Converter, op: scf.ExecuteRegionOp) -> list[Value]:
    return b.unpack(b.call(region_arm(b, op, "region", op.region)))


@LOWERINGS.of(scf.ForOp)
def _for(b: Converter, op: scf.ForOp, *operands: Value) -> list[Value]:
    start, stop, step, *initial = operands
    is_unsigned = "unsignedCmp" in op.attributes
    read = numbers.unsigned if is_unsigned else numbers.signed

    def body(i: Value, carried: Sequence[Value]) -> list[Value]:
        return b.inline(op.body.block, [numbers.truncate(b, i, start.dtype), *carried])

    bounds = read(b, start), read(b, stop), read(b, step)
    return control.counted_loop(b, bounds, initial, b.types_of(op.results), body)


@LOWERINGS.of(scf.WhileOp)
def _while(b: Converter, op: scf.WhileOp, *initial: Value) -> list[Value]:
    test, body = op.before_region.block, op.after_region.block
    return control.while_loop(b, op, test, body, initial)


@LOWERINGS.of(scf.ParallelOp)
def _parallel(b: Converter, op: scf.ParallelOp, *operands: Value) -> list[Value]:
    block, types = op.body.block, b.types_of(op.results)
    rank = len(block.args)
    reductions = () if block.last_op is None else block.last_op.regions

    def step(indices: Sequence[Value], totals: Sequence[Value]) -> list[Value]:
        parts = zip(reductions, totals, b.inline(block, indices), strict=False)
        return [b.inline(region.block, (x, y))[0] for region, x, y in parts]

    bounds = (operands[part * rank :][:rank] for part in range(3))
    return _nest(b, list(zip(*bounds, strict=True)), operands[3 * rank :], types, step)


@LOWERINGS.of("scf.forall")
def _forall(b: Converter, op: Operation, *_: Value) -> list[Value]:
    """The steps run in order, and each ends with its writes to the shared outputs."""
    if not isinstance(op, ForallOp):
        raise Unsupported("xDSL does not know it; use `anf opt`")
    block = op.body.block
    shared = block.args[len(op.staticStep) :]

    def step(indices: Sequence[Value], outputs: Sequence[Value]) -> list[Value]:
        b.inline(block, [*indices, *outputs])
        latest: dict[SSAValue, Value] = dict(zip(shared, outputs, strict=True))
        for write in [*block.ops][-1].regions[0].ops:
            if not isinstance(write, ParallelInsertSliceOp) or write.dest not in latest:
                raise Unsupported("a step may only end by writing to a shared output")
            part, whole = b[write.source], latest[write.dest]
            latest[write.dest] = insert_slice(b, write, part, whole)
        return list(latest.values())

    bounds = (
        [shapes.as_value(b, n) for n in mixed(b, integers(known), given)]
        for known, given in (
            (op.staticLowerBound, op.starts),
            (op.staticUpperBound, op.stops),
            (op.staticStep, op.steps),
        )
    )
    initial, types = [b[x] for x in op.outputs], b.types_of(op.results)
    return _nest(b, list(zip(*bounds, strict=True)), initial, types, step)


def _nest(
    b: Converter,
    ranges: Sequence[Sequence[Value]],
    initial: Sequence[Value],
    types: Sequence[Type],
    step: Callable[[Sequence[Value], Sequence[Value]], list[Value]],
) -> list[Value]:
    """A loop for each start, stop and step, with `step(indices, carried)` innermost."""

    def loops(indices: list[Value], carried: Sequence[Value]) -> list[Value]:
        if len(indices) == len(ranges):
            return step(indices, carried)
        start, stop, stride = ranges[len(indices)]
        return control.counted_loop(
            b,
            (start, stop, stride),
            carried,
            types,
            lambda i, c: loops([*indices, i], c),
        )

    return loops([], initial)
