"""Pairs each node of a backward pass with the node whose gradient it computes.

MindSpore 2.x builds the gradient of a primitive once, and every copy keeps the scope
and the source lines of the first. But each also has the id of its forward node.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from xdsl.ir import Operation, SSAValue

from ..nodes import constant_of
from ..provenance import FORWARD_ID, NODE_ID, Provenance
from .scopes import phase_of


def forward_nodes(nodes: Iterable[Operation]) -> dict[Operation, Sequence[Operation]]:
    """For each gradient, its forward node, or the several that it may belong to."""
    forward: dict[str, list[Operation]] = defaultdict(list)
    backward: dict[str, list[Operation]] = defaultdict(list)
    for op in nodes:
        provenance = Provenance.of(op.location)
        if id := provenance.extra(FORWARD_ID):
            backward[id].append(op)
        elif (id := provenance.extra(NODE_ID)) and phase_of(op) == "forward":
            forward[id].append(op)
    found: dict[Operation, Sequence[Operation]] = {}
    for id in forward.keys() & backward.keys():
        found |= _paired(forward[id], backward[id])
    return found


def _paired(
    forward: list[Operation], backward: list[Operation]
) -> dict[Operation, Sequence[Operation]]:
    """The uses of one function share an id. A gradient reads the values of its own."""
    touched_by: dict[SSAValue, list[Operation]] = defaultdict(list)
    for op in forward:
        for value in {*op.operands, *op.results}:
            if constant_of(value) is None:
                touched_by[value].append(op)
    paired: dict[Operation, Sequence[Operation]] = {}
    for op in backward:
        read = (touched_by.get(value, ()) for value in op.operands)
        uses = {users[0] for users in read if len(users) == 1}
        paired[op] = list(uses) if len(uses) == 1 else forward
        if len(uses) == 1:
            touched_by[op.results[0]] = list(uses)
    return paired
