"""Puts a read that no monad orders before the in-place write that the file lists first.

    %y = TensorScatterUpdate(...)          %y = TensorScatterUpdate(...)
    %w = InplaceMuls(%y, 3, %u)       ->   %z = StridedSlice(%y, ...)
    %z = StridedSlice(%y, ...)             %w = InplaceMuls(%y, 3, %u)

MindSpore 2.x gives a `Load` to a read that follows a write. One before the first write
may have none, and the file then lists it wherever its result is first used. MindSpore
runs it first. Here the block's order is what counts, so it must say the same.
"""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from ..dialect import ConstantOp, GraphOp, PrimitiveOp, RefType
from ..dialect.types import is_monad


def order_early_reads(module: ModuleOp) -> None:
    for graph in module.ops:
        if isinstance(graph, GraphOp) and not graph.is_declaration:
            _order(graph.ops())


def _order(ops: list[Operation]) -> None:
    first_write: dict[SSAValue, Operation] = {}
    for op in reversed(ops):
        if _is_in_place(op) and isinstance(op.operands[0].owner, PrimitiveOp):
            first_write[op.operands[0]] = op
    if not first_write:
        return
    position: dict[object, float] = {op: index for index, op in enumerate(ops)}
    for op in filter(_is_plain, ops):
        writes = (first_write[value] for value in op.operands if value in first_write)
        write = min(writes, key=position.__getitem__, default=None)
        if write is None or position[op] < position[write]:
            continue
        sources = dict.fromkeys(value.owner for value in op.operands)
        late = [
            source for source in sources if position.get(source, -1) >= position[write]
        ]
        constants = [source for source in late if isinstance(source, ConstantOp)]
        if len(constants) == len(late):
            for moved in (*constants, op):
                moved.detach()
                Rewriter.insert_op(moved, InsertPoint.before(write))
                position[moved] = position[write] - 0.5


def _is_in_place(op: Operation) -> bool:
    return (
        isinstance(op, PrimitiveOp)
        and op.prim.prim_name.startswith("Inplace")
        and len(op.operands) > 1
        and is_monad(op.operands[-1].type)
    )


def _is_plain(op: Operation) -> bool:
    """Whether it is a primitive that takes no monad, and gives no view of a Ref."""
    return (
        isinstance(op, PrimitiveOp)
        and not isinstance(op.result.type, RefType)
        and not any(is_monad(value.type) for value in op.operands)
    )
