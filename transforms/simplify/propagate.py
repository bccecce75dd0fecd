"""Constant propagation into graphs that are not inlined."""

from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from ...dialect import ConstantOp, GraphOp, is_rounded
from ...dialect.constants import graphs_in, is_exact
from ...dialect.module import copy_of
from ...evaluator.primitives.matching import is_state
from ..analysis.effects import may_copy
from ..analysis.flow import Flow
from ..analysis.program import CONSTANT, MERGE
from .facts import Facts
from .mutation import may_be_changed


class PropagateConstants(RewritePattern):
    """Replaces an argument that is the same constant in every call.

        @main(%x) { loop(%x, 2) }
        @loop(%x, %k) {                   @loop(%x, %k) {
          loop(Mul(%x, %k), %k)     ->      loop(Mul(%x, 2), 2)
        }                                 }

    The eliminator then removes the parameter.
    """

    def __init__(self, facts: Facts) -> None:
        program = facts.calls.program
        self._constants: dict[object, ConstantOp] = {
            program.places[argument]: constant
            for argument, constant in _constant_arguments(facts.calls.flow).items()
            if constant is not None and argument < len(program.places)
        }

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GraphOp, rewriter: PatternRewriter, /) -> None:
        for argument in reversed(op.arguments):
            constant = self._constants.get(argument)
            if constant is None or argument.first_use is None:
                continue
            if not may_be_changed(argument):
                copy = rewriter.insert(
                    copy_of(constant), InsertPoint.at_start(op.block)
                )
                rewriter.replace_all_uses_with(argument, copy.result)


def _constant_arguments(flow: Flow) -> dict[int, ConstantOp | None]:
    """The constant that each parameter always is, or None if it varies.

    A parameter is taken for constant until a second value reaches it, so one that a
    loop only passes round stays so.
    """
    outputs = flow.outputs()
    known = {
        value: _as_constant(flow, value)
        for value in outputs
        if flow.kinds[value] != MERGE
    }
    sources, pending = set(known), list(known)
    while pending:
        constant = known[source := pending.pop()]
        for value in outputs.get(source, ()):
            if flow.kinds[value] != MERGE:
                continue
            if value not in known:
                known[value] = constant
            elif (old := known[value]) is None or _is_same(old, constant):
                continue
            else:
                known[value] = None
            pending.append(value)
    return {value: known[value] for value in known if value not in sources}


def _as_constant(flow: Flow, value: int) -> ConstantOp | None:
    places = flow.program.places
    if flow.kinds[value] != CONSTANT or value >= len(places):
        return None
    op = places[value]
    return op if isinstance(op, ConstantOp) and _may_repeat(op) else None


def _may_repeat(op: ConstantOp) -> bool:
    """Whether a second constant with the value of `op` is as good as `op` itself."""
    if op.unused or is_state(op.result) or may_be_changed(op.result):
        return False
    if graphs_in(op.value) or not may_copy(op):
        return False
    return is_exact(op.value) and not is_rounded(op)


def _is_same(first: ConstantOp, second: ConstantOp | None) -> bool:
    return second is not None and (
        first.value is second.value or first.value == second.value
    )
