"""Runs what `structure` makes, with no other knowledge than each op's meaning."""

import numpy as np
from xdsl.dialects import func, scf

from xdsl_anf import dialect as anf
from xdsl_anf.evaluator.primitives.application import application
from xdsl_anf.evaluator.values import from_attribute


def run_function(structured, function, arguments):
    functions = {each.op.sym_name.data: each.op for each in structured.functions}

    def run(block, arguments, values):
        """The operands of the block's terminator."""
        values.update(zip(block.args, arguments, strict=True))
        *ops, end = block.ops
        for op in ops:
            results = step(op, [values[operand] for operand in op.operands], values)
            values.update(zip(op.results, results, strict=True))
        return [values[operand] for operand in end.operands]

    def step(op, operands, values):
        match op:
            case anf.ConstantOp():
                return [from_attribute(op.value)]
            case anf.MakeTupleOp():
                return [tuple(operands)]
            case anf.TupleGetItemOp():
                return [operands[0][operands[1]]]
            case anf.PrimitiveOp():
                with np.errstate(all="ignore"):
                    return [application(anf.primitive_of(op))(*operands)]
            case func.CallOp():
                return run(
                    functions[op.callee.root_reference.data].body.block, operands, {}
                )
            case scf.IfOp():
                return run(op.regions[0 if operands[0] else 1].block, [], values)
            case scf.WhileOp():
                again, *passed = run(op.regions[0].block, operands, values)
                while again:
                    operands = run(op.regions[1].block, passed, values)
                    again, *passed = run(op.regions[0].block, operands, values)
                return passed
        assert op.name in ("tensor.cast", "tensor.extract"), op.name
        return operands

    return run(function.op.body.block, arguments, {})
