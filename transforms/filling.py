"""Puts data into a module: a checkpoint's weights, and constants that a dump lacks."""

from collections.abc import Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialect import ConstantOp, PrimitiveOp, TensorAttr, TupleAttr
from ..dialect.dump_constants import with_values
from ..dialect.faults import Fault
from ..evaluator.errors import InputError
from ..evaluator.running.constants import supplied_constants
from ..evaluator.running.inputs import find_entry
from ..evaluator.running.weights import weight_inputs
from ..evaluator.values import Array


def fill_weights(module: ModuleOp, checkpoint: Mapping[str, Array]) -> None:
    """Replaces each weight that `checkpoint` names. Raises `InputError` on errors."""
    entry, given = find_entry(module, None), weight_inputs(module, checkpoint)
    first = len(entry.arguments) - len(entry.weights)
    weights, faults = list(entry.weights), list[Fault]()
    for parameter in entry.parameters:
        if (array := given.get(f"arg{parameter.index}")) is None:
            continue
        index, new = parameter.index - first, TensorAttr.from_numpy(array)
        if index < 0:
            faults.append(Fault("this is an input, and can hold no data", parameter))
        elif new.type != (expected := weights[index].type):
            message = f"the checkpoint has {new.type}, expected {expected}"
            faults.append(Fault(message, parameter))
        else:
            weights[index] = new
    if faults:
        raise InputError(faults)
    entry.defaults = TupleAttr(weights)


def fill_constants(module: ModuleOp, values: Mapping[str, object]) -> None:
    """`values` are named `data0`, `float0` and so on, as for a run."""
    for (op, key), value in with_values(supplied_constants(module, values)).items():
        if isinstance(key, int):
            Rewriter.insert_op(constant := ConstantOp(value), InsertPoint.before(op))
            op.operands[key] = constant.result
        elif isinstance(op, PrimitiveOp):
            op.prim = op.prim.add_attr(key, value)
