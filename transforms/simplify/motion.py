"""Finds the work that only one use needs, and moves it into another graph.

*Work* is a primitive or a call that has no effect.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from xdsl.ir import Attribute, Block, Operation, SSAValue, Use
from xdsl.pattern_rewriter import (
    PatternRewriter,
)
from xdsl.rewriter import InsertPoint
from xdsl.traits import is_side_effect_free

from ...dialect import (
    FUNC,
    AmbiguousOp,
    CallOp,
    ClosureOp,
    DependOp,
    GraphOp,
    LoadOp,
    NodeOp,
    PartialOp,
    PrimitiveOp,
    UpdateStateOp,
)
from ...dialect.internals import set_arguments
from ...evaluator.primitives.matching import is_changed, is_state
from ..analysis.digraphs import postorder
from ..closures import capture_free_variables, lift_captures
from ..symbols import GraphNames
from .facts import Facts, awaits_precision

_STAYS = (DependOp, UpdateStateOp, LoadOp, AmbiguousOp)


@dataclass
class Mover:
    """Finds the nodes that only one value needs, and moves them into a graph."""

    facts: Facts
    _effects_above: dict[Operation, int] = field(default_factory=dict[Operation, int])
    _changed: dict[SSAValue, bool] = field(default_factory=dict[SSAValue, bool])
    _counted: set[Block] = field(default_factory=set[Block])

    @cached_property
    def _names(self) -> GraphNames:
        return GraphNames.of(self.facts.module)

    def work_for(self, value: SSAValue, place: Operation) -> list[NodeOp]:
        """The nodes, in order, that only the one use of `value` needs.

        They can all be put off until `place`. If they hold no work, it gives none.
        """
        if not value.has_one_use() or not self.can_wait(value.owner, place):
            return []
        found = {last := cast(NodeOp, value.owner)}
        pending = [last]
        # A value comes up once for each user, so its scan resumes where it stopped.
        unchecked: dict[SSAValue, tuple[Use | None, Iterator[Use]]] = {}
        while pending:
            for operand in pending.pop().operands:
                if operand.owner in found:
                    continue
                if operand not in unchecked:
                    unchecked[operand] = next(uses := iter(operand.uses)), uses
                use, uses = unchecked[operand]
                while use is not None and use.operation in found:
                    use = next(uses, None)
                unchecked[operand] = use, uses
                if use is None and self.can_wait(operand.owner, place):
                    found.add(op := cast(NodeOp, operand.owner))
                    pending.append(op)
        if not any(isinstance(op, PrimitiveOp | CallOp) for op in found):
            return []

        def inputs(op: NodeOp) -> list[NodeOp]:
            return [cast(NodeOp, v.owner) for v in op.operands if v.owner in found]

        return list(postorder([last], inputs))

    def can_wait(self, op: Operation | Block, place: Operation) -> bool:
        """Whether `op` would give the same, and do the same, just before `place`."""
        if not isinstance(op, NodeOp) or isinstance(op, _STAYS) or is_state(op.result):
            return False
        if self.facts.has_effect(op) or awaits_precision(op):
            return False
        if not self.facts.calls.has_any_effect or self._no_effect_between(op, place):
            return True
        return is_side_effect_free(op) and not any(map(self._is_changed, op.operands))

    def _is_changed(self, value: SSAValue) -> bool:
        """It is asked once for each value, as that looks at all of its users."""
        if value not in self._changed:
            self._changed[value] = is_changed(value)
        return self._changed[value]

    def _no_effect_between(self, first: Operation, second: Operation) -> bool:
        if (block := cast(Block, first.parent)) not in self._counted:
            self._counted.add(block)
            count = 0
            for op in block.ops:
                self._effects_above[op] = count
                count += self.facts.has_effect(op)
        return self._effects_above.get(first, -1) == self._effects_above.get(second)

    def new_graph(
        self,
        role: str,
        types: Sequence[Attribute],
        place: Operation,
        rewriter: PatternRewriter,
    ) -> GraphOp:
        """An empty graph behind that of `place`, and named after it."""
        host = cast(GraphOp, place.parent_op())
        name = self._names.fresh(f"{host.graph_name}.{role}")
        graph = GraphOp(name, types, public=False, location=place.location)
        return rewriter.insert(graph, InsertPoint.after(host))

    def move(self, nodes: Collection[NodeOp], graph: GraphOp) -> None:
        """Puts `nodes` at the start of `graph`."""
        for op in nodes:
            op.detach()
        if (first := graph.block.first_op) is None:
            graph.block.add_ops(nodes)
        else:
            graph.block.insert_ops_before(list(nodes), first)
        graph.order = None

    def close(
        self, graph: GraphOp, user: Operation, rewriter: PatternRewriter, *, lift: bool
    ) -> SSAValue:
        """`graph` as a function before `user`, with the values that it uses bound.

        They are captures or, with `lift`, the arguments of a partial.
        """
        closure = ClosureOp(graph.reference, (), FUNC, location=user.location)
        rewriter.insert(closure, InsertPoint.before(user))
        capture_free_variables({graph: [closure]})
        _put_monads_last(graph, closure)
        if not lift or not closure.operands:
            return closure.result
        partial = PartialOp([closure], FUNC, location=user.location)
        rewriter.insert(partial, InsertPoint.before(user))
        lift_captures({graph: [closure]})
        return partial.result


def _put_monads_last(graph: GraphOp, closure: ClosureOp) -> None:
    """That is where MindSpore's own graphs have them."""
    bound = list(closure.operands)
    order = sorted(range(len(bound)), key=lambda index: is_state(bound[index]))
    closure.operands = [bound[index] for index in order]
    set_arguments(
        graph.block, [*(graph.arguments[i] for i in order), *graph.parameters]
    )
