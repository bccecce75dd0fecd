"""Branches, loops, tokens, and the ops that only other devices give a meaning."""

import re

import numpy as np
from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Block, Operation

from ....dialect.external import sdy
from ....dialect.external.stablehlo import control as ops
from ....dialect.external.stablehlo import effects
from ....evaluator.values import BOOL
from ..building import control
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.values import Type, Value
from ..scf import region_arm

LOWERINGS = Lowerings()

LOWERINGS.terminators(ops.ReturnOp, sdy.ReturnOp)


@LOWERINGS.of(ops.IfOp)
def _if(b: Converter, op: ops.IfOp, condition: Value) -> list[Value]:
    if_true = region_arm(b, op, "then", op.true_branch)
    if_false = region_arm(b, op, "else", op.false_branch)
    return b.unpack(control.branch(b, condition, if_true, if_false), len(op.results))


@LOWERINGS.of(ops.CaseOp)
def _case(b: Converter, op: ops.CaseOp, index: Value) -> list[Value]:
    """JAX writes `cond` as a case of two branches, which here is a `switch` again."""
    *arms, last = (region_arm(b, op, "case", region) for region in op.branches)
    if len(arms) == 1:
        chosen = control.branch(b, b.apply("Equal", index, 0), arms[0], last)
    else:
        chosen = control.dispatch(b, index, list(enumerate(arms)), last)
    return b.unpack(chosen, len(op.results))


@LOWERINGS.of(ops.WhileOp)
def _while(b: Converter, op: ops.WhileOp, *initial: Value) -> list[Value]:
    return control.while_loop(b, op, op.cond.block, op.body.block, initial)


@LOWERINGS.of(ops.OptimizationBarrierOp, *sdy.PLACEMENT_OPS, elementwise=True)
def _hint(b: Converter, _: Operation, *operands: Value) -> list[Value]:
    return list(operands)


@LOWERINGS.of(*effects.TOKEN_OPS)
def _token(b: Converter, *_: object) -> Value:
    """A token is empty. Effects keep the order of their block without it."""
    return b.constant(np.zeros(0, BOOL))


def opaque(b: Converter, op: Operation, name: str, *operands: Value) -> list[Value]:
    """A primitive with an effect and no kernel. Each region is a function operand."""

    def function_of(block: Block) -> Value:
        results = b.types_of(list(block.ops)[-1].operands)
        graph = b.new_graph(
            "region",
            b.types_of(block.args),
            Type.packed(results),
            lambda *x: b.run(block, x),
        )
        return b.bind(graph)

    functions = [function_of(region.block) for region in op.regions]
    type = Type.packed(b.types_of(op.results))
    attributes = {
        _identifier(key): value.data if isinstance(value, StringAttr) else str(value)
        for key, value in (op.properties | op.attributes).items()
    }
    node = b.primitive(
        _identifier(name), [*operands, *functions], type, attributes, effect=True
    )
    return b.unpack(node, len(op.results))


def _identifier(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


@LOWERINGS.of(
    *effects.COMMUNICATION_OPS,
    *effects.DEVICE_ID_OPS,
    effects.RngOp,
    sdy.ManualComputationOp,
)
def _opaque(b: Converter, op: Operation, *operands: Value) -> list[Value]:
    return opaque(b, op, op.name, *operands)
