"""Loop rotation, for the work in a loop's body that only its exit needs."""

from collections.abc import Iterator

from xdsl.ir import BlockArgument
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import CallOp, GraphOp
from ..analysis.control_flow import Loop, as_direct_call, as_loop, tail_call
from .facts import Facts
from .inline import copy_into_call
from .motion import Mover


class RotateLoop(RewritePattern):
    """Copies a loop's test to the end of its body, so that such work can sink.

        @header(%i, %y) { switch(test(%i), @body[%i], @exit[%y])() }
        @body[%i]()     { @header(next(%i), Exp(%i)) }

    Every iteration computes an `Exp`, but only the last is used. With the header
    inlined in its callers, it is work that one arm needs:

        @body[%i]()     { switch(test(next(%i)), @body[next(%i)], @exit[Exp(%i)])() }
    """

    def __init__(self, mover: Mover) -> None:
        self._facts, self._mover = mover.facts, mover
        self._headers = {
            loop.header for loop in _loops(mover.facts) if self._is_worth_it(loop)
        }

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        if self._headers and (callee := as_direct_call(op, self._facts.graphs)):
            copy_into_call(op, callee, self._headers, self._facts, rewriter)

    def _is_worth_it(self, loop: Loop) -> bool:
        facts, header = self._facts, loop.header
        if not facts.is_small(header, copies=len(loop.back_edges)):
            return False
        for_exit = [a.index for a in header.arguments if _is_only_for_exit(a, loop)]
        for graph in loop.graphs if for_exit else ():
            call = tail_call(graph, facts.calls)
            jump = call and as_direct_call(call, facts.graphs)
            if call and jump and jump.graph is header and graph is not header:
                carried = (jump.arguments[index] for index in for_exit)
                if any(self._mover.work_for(value, call) for value in carried):
                    return True
        return False


def _is_only_for_exit(argument: BlockArgument, loop: Loop) -> bool:
    arms = [arm for arm in loop.jumps[loop.header] if argument in arm.arguments]
    return (
        argument.has_one_use() and len(arms) == 1 and arms[0].graph not in loop.graphs
    )


def _loops(facts: Facts) -> Iterator[Loop]:
    """Outer and inner ones."""
    seen: set[GraphOp] = set()
    for header in reversed(facts.headers):
        if header not in seen:
            seen |= facts.calls.cycle_of(header)
            pending = [loop] if (loop := as_loop(header, facts.calls)) else []
            while pending:
                yield (loop := pending.pop())
                pending += [n for h, n in loop.inner.items() if h in facts.headers]
