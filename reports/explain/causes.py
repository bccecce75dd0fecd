"""The cause of a failure whose file has no error text.

A cause rests on what the file holds, at a node that MindSpore is known to have left
unfinished. What is only likely is no cause.
"""

from collections.abc import Iterable
from functools import reduce

from ...dialect import CallOp, DictType
from ...dialect.labels import type_text
from ...evaluator.abstract import ANY, is_vague
from ...evaluator.abstract.lattice import JoinError, join
from ...evaluator.errors import PrimitiveError
from .operations import Operation, operation_of
from .origins import producer_of
from .replay import Replay
from .stack import Frame, Value


def find_cause(
    frames: list[Frame], untyped: Value | None, replay: Replay
) -> str | None:
    """What is wrong with `untyped` or, from the innermost, with a node on the stack."""
    last = frames[-1]
    nodes = [*filter(None, [untyped]), *(frame.node for frame in reversed(frames))]
    return _first(_type_error(node, replay) for node in nodes) or (
        None if untyped else _own_failure(last, replay)
    )


def _first(causes: Iterable[str | None]) -> str | None:
    return next(filter(None, causes), None)


def _type_error(node: Value, replay: Replay) -> str | None:
    if isinstance(node.op, CallOp) and (callee := node.operands[0]).is_data:
        return f"a value of type {type_text(callee.ssa.type)} cannot be called"
    if (operation := operation_of(node)) is None:
        return None
    try:
        replay.apply(operation, node.frame)
    except PrimitiveError as error:
        # A rule that trips over an operand of a kind it never expects proves nothing.
        if not isinstance(error.__cause__, AttributeError | TypeError):
            return f"{operation.name.strip('.()')}: {error}"
    return None


def _own_failure(last: Frame, replay: Replay) -> str | None:
    """What follows from the compilation having stopped at this very node."""
    if branches := last.branches(last.node):
        return _failed_join(branches, replay)
    match operation_of(last.node):
        case Operation("raise", [kind, *parts]):
            text = "".join(_text(part, replay) for part in parts[:1])
            return f"the code raises {_text(kind, replay)}: {text}".removesuffix(": ")
        case Operation(name, [owner]) if name[0] == "." and name[-1] != ")":
            return _missing_attribute(owner, name[1:])
        case _:
            return None


def _failed_join(branches: list[Frame], replay: Replay) -> str | None:
    results = [replay.abstract(branch.node) for branch in branches]
    if any(map(is_vague, results)):
        return None
    try:
        reduce(join, results)
    except JoinError:
        types = " and ".join(type_text(result.type) for result in results)
        return f"the branches give {types}, which do not join"
    return None


def _missing_attribute(owner: Value, name: str) -> str:
    type = owner.ssa.type
    kind = "a dictionary" if isinstance(type, DictType) else type_text(type)
    return f"in a compiled graph, {kind} has no attribute '{name}'"


def _text(message: Value, replay: Replay) -> str:
    """A string or an f-string, with `{?}` for what the file does not hold."""
    joined = operation_of(producer_of(message))
    parts = joined.operands if joined and joined.name == "JoinedStr" else [message]
    values = (replay.abstract(part).value for part in parts)
    return "".join("{?}" if value is ANY else str(value) for value in values)
