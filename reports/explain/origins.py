"""Follows a value back to the node that made it, in the user's own code if it can."""

from xdsl.ir import SSAValue

from ...dialect import (
    DependOp,
    LoadOp,
    MakeTupleOp,
    TupleGetItemOp,
)
from ...dialect.conversion import to_python
from ...dialect.names import given_name, is_node, place_of
from ...dialect.nodes import constant_of
from .operations import operation_of
from .stack import Value, is_branch

_PASSING_ON = (*DependOp.NAMES, *LoadOp.NAMES)
_INDEXING = (*TupleGetItemOp.NAMES, "getitem")


def producer_of(value: Value) -> Value:
    """Up the stack, and through the tuples in which arguments are packed on the way."""
    producer = value
    indexes: list[int] = []
    while True:
        name, operands, _ = operation_of(value) or ("", [], None)
        if (argument := value.argument) is not None:
            value = _before_branch(value, argument) or argument
        elif name in _PASSING_ON and operands:
            value = operands[0]
        elif name in _INDEXING and (index := _index(operands)) is not None:
            indexes.append(index)
            value = operands[0]
        elif name in MakeTupleOp.NAMES and indexes and indexes[-1] < len(operands):
            value = operands[indexes.pop()]
        else:
            return producer
        if not indexes:
            producer = value


def elements_of(value: Value) -> list[Value]:
    """Those of a tuple or list that the stack shows being built."""
    operation = operation_of(producer_of(value))
    is_built = operation is not None and operation.name in MakeTupleOp.NAMES
    return operation.operands if operation and is_built else []


def first_untyped(node: Value) -> Value | None:
    """Of the untyped nodes that `node` needs, the one that is inferred first."""
    found = node
    seen = {node}
    while True:
        untyped = (v for v in found.operands if v.is_untyped and v.op and is_node(v.op))
        if (earlier := next(untyped, None)) is None or earlier in seen:
            return None if found is node else found
        seen.add(found := earlier)


def _index(operands: list[Value]) -> int | None:
    constant = constant_of(operands[1].ssa) if len(operands) == 2 else None
    index = None if constant is None else to_python(constant)
    return index if isinstance(index, int) and index >= 0 else None


def _before_branch(parameter: Value, argument: Value) -> Value | None:
    """The `x` that a library function was given, for its `x` after an `if`.

    The file does not hold a finished branch, so only the name and type can tell.
    """
    frame = argument.frame
    if frame.is_users or not is_branch(argument):
        return None
    same = [
        earlier
        for earlier in frame.graph.parameters
        if earlier.type == parameter.ssa.type
        if _variable(parameter.ssa) in ("", _variable(earlier))
    ]
    return frame.value(same[0]) if len(same) == 1 else None


def _variable(parameter: SSAValue) -> str:
    """The parser marks a variable that is passed on after a branch with a phi."""
    return given_name(place_of(parameter)).lstrip("Φф")
