"""Collects the conflicts that inference finds, less those that may be none."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Operation

from ...dialect.applications import ApplyOp, PrimitiveOp, SwitchOp
from ...dialect.faults import Fault, FaultError
from ...dialect.nodes import CallOp, marker_of
from ..abstract import Abstract
from ..messages import call_chain, operand_note
from .do_signature import wrapped_primitive
from .instances import Instance

MAX_FAULTS = 20


class Conflicts:
    def __init__(self, ops: Iterable[Operation]) -> None:
        self.only_parsed = any(map(_is_unresolved, ops))
        """Whether the program is still as parsed. Its graphs may then have defaults
        and `*args`, which no dump prints, and branches that are never compiled."""
        self._faults: dict[Operation, Fault] = {}

    def report(
        self, instance: Instance, op: Operation, operands: Sequence[Abstract], text: str
    ) -> None:
        if op in self._faults or len(self._faults) >= MAX_FAULTS:
            return
        calls = instance.call_chain()
        if self.only_parsed and any(map(_may_not_be_taken, (op, *calls))):
            return
        if isinstance(op, ApplyOp):
            text = f"{op.primitive.prim_name}: {text}"
        else:
            operands = operands[1:]
        self._faults[op] = Fault(
            text, op, (*operand_note(operands), *call_chain(calls))
        )

    def raise_any(self) -> None:
        if self._faults:
            raise FaultError(self._faults.values())


def _is_unresolved(op: Operation) -> bool:
    if not isinstance(op, PrimitiveOp):
        return False
    is_wrapper = op.prim.kind == "DoSignaturePrimitive"
    is_meta_graph = is_wrapper and wrapped_primitive(op.prim) is None
    return is_meta_graph or op.prim.prim_name in ("resolve", "getattr")


def _may_not_be_taken(op: Operation) -> bool:
    """Whether it calls a branch, and no failed compilation is known to have done so."""
    is_branch = isinstance(op, CallOp) and isinstance(op.operands[0].owner, SwitchOp)
    return is_branch and marker_of(op) is None
