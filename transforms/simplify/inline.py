"""Replaces calls by the bodies of the graphs that they call."""

from collections.abc import Container
from dataclasses import dataclass, replace

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import (
    UNKNOWN,
    CallOp,
    ClosureOp,
    GraphOp,
    KeywordAttr,
    PrimitiveOp,
    Provenance,
    TupleGetItemOp,
)
from ...dialect.internals import set_type
from ...dialect.nodes import MARKER, TARGETS, constant_of
from ...dialect.sources import is_library, users_line
from ..analysis.control_flow import Bound, as_direct_call
from ..builder import Builder
from .facts import Facts


@dataclass
class InlineCall(RewritePattern):
    """Inlines a graph that has no other use, or is small. It leaves loop headers.

    @square(%v) { return Mul(%v, %v) }

    %f = anf.closure @square
    %y = anf.call %f(%x)          ->    %y = Mul(%x, %x)
    """

    facts: Facts

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        facts = self.facts
        callee = as_direct_call(op, facts.graphs)
        if callee is None or callee.graph in facts.headers:
            return
        if facts.is_only_use(op.callee):
            inline_call(op, callee, rewriter)
        else:
            copy_into_call(op, callee, facts.copyable, facts, rewriter)


def copy_into_call(
    call: CallOp,
    callee: Bound,
    allowed: Container[GraphOp],
    facts: Facts,
    rewriter: PatternRewriter,
) -> None:
    """Inlines a graph that has other uses too, if it is `allowed` and there is room."""
    graph = callee.graph
    if (
        graph in allowed
        and graph is not call.parent_op()
        and facts.budget.remaining > 0
    ):
        facts.budget.remaining -= len(graph.block.ops)
        inline_call(call, callee, rewriter)


def inline_call(call: CallOp, callee: Bound, rewriter: PatternRewriter) -> None:
    if MARKER in call.attributes or any(map(_binds_by_name, callee.arguments)):
        return
    above = call.prev_op
    result = Builder.before(call, rewriter).inline(callee.graph, callee.arguments)
    copy = call.prev_op
    while copy is not None and copy is not above:
        _note_call_site(copy, call)
        if result.owner is copy and result.type == UNKNOWN:
            set_type(result, call.result.type)
        copy = copy.prev_op
    rewriter.replace(call, [], [result])


def _binds_by_name(argument: SSAValue) -> bool:
    """Before inference, a keyword argument binds by name, and not by position."""
    op = argument.owner
    is_keyword = isinstance(constant_of(argument), KeywordAttr) or (
        isinstance(op, PrimitiveOp) and op.prim.prim_name == "make_keyword_arg"
    )
    return is_keyword and argument.type == UNKNOWN


def _note_call_site(node: Operation, call: CallOp) -> None:
    """Gives a node of a library function the user's line and layer, from its call."""
    if not isinstance(node, PrimitiveOp | CallOp):
        return
    own_line = users_line(node)
    if own_line is not None and not is_library(own_line.file):
        return
    old = new = Provenance.of(node.location)
    site, scope = users_line(call), call.provenance.scope
    if scope is not None and (old.scope is None or scope.startswith(old.scope)):
        new = replace(new, scope=scope)
    if site is not None and (own_line is None or not is_library(site.file)):
        new = replace(new, trail=(*old.trail, site))
    if new != old:
        node.location = new.to_location()


@dataclass
class CallOnlyTarget(RewritePattern):
    """Makes a call direct if only one graph, with nothing bound, can reach it.

    @loop(%f, %x) {               @loop(%f, %x) {
      %y = anf.call %f(%x)   ->     %g = anf.closure @step
                                    %y = anf.call %g(%x)
    """

    facts: Facts

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        if isinstance(op.callee.owner, ClosureOp):
            return
        if self.facts.calls.has_any_effect and _may_carry_order(op.callee):
            return
        target = self.facts.calls.only_target(op)
        if target is not None and not target.bound and MARKER not in op.attributes:
            op.operands[0] = Builder.before(op, rewriter).function(target.graph)
            op.attributes.pop(TARGETS, None)
            rewriter.notify_op_modified(op)


def _may_carry_order(callee: SSAValue) -> bool:
    """A call that takes no monad waits for effects through `depend(callee, u)`."""
    while isinstance(read := callee.owner, TupleGetItemOp):
        callee = read.input
    return not isinstance(callee.owner, Block | CallOp)
