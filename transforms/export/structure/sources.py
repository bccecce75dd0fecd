"""From an op of a structured module back to the program that it was traced from."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from ....dialect import CallOp, PrimitiveOp


class Sources:
    """Finds the node that an op was traced from, which knows its graph and layer."""

    def __init__(self, module: ModuleOp) -> None:
        ops = (op for op in module.walk() if isinstance(op, PrimitiveOp | CallOp))
        self._ops = {self._key(op): op for op in ops}

    def of(self, op: Operation) -> Operation:
        return self._ops.get(self._key(op), op)

    @staticmethod
    def _key(op: Operation) -> tuple[int, str]:
        return id(op.location), op.prim.prim_name if isinstance(op, PrimitiveOp) else ""
