"""Propagates constants into graphs that are not inlined."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from xdsl.ir import Attribute, Block, BlockArgument, Operation
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
)
from xdsl.rewriter import InsertPoint

from ...dialect import (
    CallOp,
    ClosureOp,
    ConstantOp,
    GraphOp,
    KeywordAttr,
    PartialOp,
    is_rounded,
)
from ...dialect.constants import graphs_in, is_exact
from ...dialect.module import copy_of
from ...evaluator.primitives.matching import is_state
from ..analysis.control_flow import Bound, as_direct_call, as_function
from ..analysis.effects import may_copy
from ..analysis.flow import Flow
from ..analysis.program import MERGE, OPAQUE
from .facts import Facts
from .mutation import may_be_changed

_Description = TypeVar("_Description")


def common_to_all_calls(
    flow: Flow,
    describe: Callable[[Operation], _Description | None],
    varying: Iterable[int] = (),
) -> dict[BlockArgument, _Description]:
    """The arguments whose every value comes from a node of one description.

    An argument is taken to have one until a second reaches it, so an argument that a
    loop only passes round keeps that of its first value. Those `varying` have none.
    """
    outputs, places = flow.outputs(), flow.program.places

    def first_description(value: int) -> _Description | None:
        op = places[value] if value < len(places) else None
        is_plain = isinstance(op, Operation) and flow.kinds[value] != OPAQUE
        return describe(op) if is_plain and isinstance(op, Operation) else None

    known: dict[int, _Description | None] = dict.fromkeys(varying)
    for value, targets in outputs.items():
        if flow.kinds[value] != MERGE and any(flow.kinds[t] == MERGE for t in targets):
            known[value] = first_description(value)
    pending = list(known)
    while pending:
        description = known[source := pending.pop()]
        for value in outputs.get(source, ()):
            if flow.kinds[value] != MERGE:
                continue
            if value not in known:
                known[value] = description
            elif known[value] is None or known[value] == description:
                continue
            else:
                known[value] = None
            pending.append(value)
    return {
        argument: description
        for value, description in known.items()
        if description is not None
        and value < len(places)
        and isinstance(argument := places[value], BlockArgument)
    }


@dataclass(frozen=True)
class _Constant:
    value: Attribute
    op: ConstantOp = field(compare=False)


class PropagateConstants(RewritePattern):
    """Replaces an argument that is the same constant in every call.

        @main(%x) { loop(%x, 2) }
        @loop(%x, %k) {                   @loop(%x, %k) {
          loop(Mul(%x, %k), %k)     ->      loop(Mul(%x, 2), 2)
        }                                 }

    The eliminator then removes the parameter. A constant that folding brings about
    during the sweep goes on at once to a graph that has no other use, so a chain of
    graphs takes one sweep. Hence no pattern that copies closures may share the sweep.
    """

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._constants = common_to_all_calls(facts.calls.flow, _as_constant)

    def has_work(self) -> bool:
        return any(map(_is_replaceable, self._constants))

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, GraphOp):
            for argument in reversed(op.arguments):
                if (constant := self._constants.get(argument)) and _is_replaceable(
                    argument
                ):
                    copy = copy_of(constant.op)
                    rewriter.insert(copy, InsertPoint.at_start(op.block))
                    rewriter.replace_all_uses_with(argument, copy.result)
        elif (bound := self._bound_only_here(op)) is not None:
            for argument, value in zip(
                bound.graph.arguments, bound.arguments, strict=False
            ):
                if constant := _as_constant(value.owner):
                    self._constants[argument] = constant

    def _bound_only_here(self, op: Operation) -> Bound | None:
        facts = self._facts
        if isinstance(op, ClosureOp):
            bound = as_function(op.result, facts.graphs)
            return bound if bound and bound.graph in facts.mentioned_once else None
        if isinstance(op, PartialOp) and facts.is_only_use(op.function):
            return as_function(op.result, facts.graphs)
        if isinstance(op, CallOp) and facts.is_only_use(op.callee):
            return as_direct_call(op, facts.graphs)
        return None


def _is_replaceable(argument: BlockArgument) -> bool:
    return argument.first_use is not None and not may_be_changed(argument)


def _as_constant(op: Operation | Block) -> _Constant | None:
    """None unless a second constant of the same value is as good as `op` itself."""
    if not isinstance(op, ConstantOp) or op.unused or is_state(op.result):
        return None
    if not is_exact(op.value) or is_rounded(op) or graphs_in(op.value):
        return None
    if isinstance(op.value, KeywordAttr):
        return None  # It may bind by name.
    repeatable = may_copy(op) and not may_be_changed(op.result)
    return _Constant(op.value, op) if repeatable else None
