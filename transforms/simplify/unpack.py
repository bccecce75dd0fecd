"""Passes the parts of a tuple or a closure, in place of the whole.

    @main(%x) { loop(partial(@scale, %x), %x) }     @main(%x) { loop(%x, %x) }
    @loop(%f, %y) {                                 @loop(%k, %y) {
                                              ->      %f = partial(@scale, %k)
      loop(%f, %f(%y))                                loop(%k, %f(%y))
    }                                               }

Every graph on the way builds the whole again at its start. So its reads fold, its calls
become direct, and the eliminator removes what is left.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import (
    PatternRewriter,
    RewritePattern,
    op_type_rewrite_pattern,
)
from xdsl.rewriter import InsertPoint

from ...dialect import (
    FUNC,
    ClosureOp,
    GraphOp,
    MakeTupleOp,
    NodeOp,
    PartialOp,
    PrimitiveAttr,
)
from ...dialect.internals import set_arguments
from ...dialect.nodes import TARGETS
from ..analysis.control_flow import as_function
from ..analysis.flow import Flow
from ..rewriting import apply_to
from .facts import Facts
from .propagate import common_to_all_calls

_MAX_PARTS = 64
"""Each graph on the way gets a parameter for each part."""


class _Form(NamedTuple):
    """How a value is built."""

    maker: GraphOp | PrimitiveAttr
    """The graph of a function, or the primitive of a tuple or a list."""
    types: tuple[Attribute, ...]


def unpack_arguments(facts: Facts) -> bool:
    """Unpacks the arguments that are built in the same way for every call.

    It changes graphs and their callers together, so it cannot be part of a sweep.
    """
    forms = _common_forms(facts, changing=())
    changing = dict.fromkeys(argument.block.parent_op() for argument in forms)
    if any(form.maker in changing for form in forms.values()):
        # The closures of a graph whose own signature changes wait for another round.
        forms = _common_forms(facts, changing)
    if not forms:
        return False
    program = facts.calls.program
    places: dict[Operation, set[int]] = defaultdict(set)
    for site, place, parameters in _bindings(facts.calls.flow):
        if (
            parameters[0] < len(program.places)
            and program.places[parameters[0]] in forms
        ):
            places[program.op(site)].add(place)
    apply_to(TakeParts(forms), facts.graphs.values())
    apply_to(PassParts(places, facts.graphs), places)
    return True


def _common_forms(
    facts: Facts, changing: Container[object]
) -> dict[BlockArgument, _Form]:
    def form_of(op: Operation) -> _Form | None:
        if isinstance(op, MakeTupleOp):
            if op.is_list and facts.calls.has_any_effect:
                return None
            maker, parts = op.primitive, op.operands
        elif function := as_function(op.results[0], facts.graphs):
            if function.graph in changing:
                return None
            maker, parts = function.graph, function.arguments
        else:
            return None
        if len(parts) > _MAX_PARTS:
            return None
        return _Form(maker, tuple(part.type for part in parts))

    # Graphs that one call can reach must go on taking the same arguments.
    shared = (
        parameter
        for _, _, parameters in _bindings(facts.calls.flow)
        if len(parameters) > 1
        for parameter in parameters
        if parameter >= 0
    )
    return common_to_all_calls(facts.calls.flow, form_of, shared)


def _bindings(flow: Flow) -> Iterator[tuple[int, int, list[int]]]:
    """Each closure, partial or call, an operand's place, and the parameters it is for.

    A negative parameter is that of a function which we cannot see.
    """
    for closure, graph in flow.program.targets.items():
        if graph.returned >= 0:
            for place in range(len(flow.operands[closure])):
                yield closure, place, [graph.start + place]
    for site, callees in flow.callees.items():
        for offset in range(len(flow.operands[site]) - 1 if max(callees) >= 0 else 0):
            yield site, 1 + offset, [c + offset if c >= 0 else c for c in callees]


@dataclass
class TakeParts(RewritePattern):
    """Gives a graph the parts as its arguments, and builds the wholes at its start."""

    forms: Mapping[BlockArgument, _Form]

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: GraphOp, rewriter: PatternRewriter, /) -> None:
        if self.forms.keys().isdisjoint(op.arguments):
            return
        start = InsertPoint.at_start(op.block)
        arguments: list[BlockArgument] = []
        captures = 0
        for whole in op.arguments:
            if (form := self.forms.get(whole)) is None:
                arguments.append(whole)
            else:
                parts = [BlockArgument(type, op.block, 0) for type in form.types]
                for part in parts:
                    part.location = whole.location
                nodes = rewriter.insert(_rebuilt(form, parts, whole), start)
                rewriter.replace_all_uses_with(whole, nodes[-1].result)
                arguments += parts
            if whole.index < op.capture_count:
                captures = len(arguments)
        set_arguments(op.block, arguments)
        op.capture_count, op.order = captures, None


def _rebuilt(
    form: _Form, parts: Sequence[SSAValue], whole: BlockArgument
) -> list[NodeOp]:
    maker, type, location = form.maker, whole.type, whole.location
    if not isinstance(maker, GraphOp):
        return [MakeTupleOp(parts, type, primitive=maker, location=location)]
    captures, bound = parts[: maker.capture_count], parts[maker.capture_count :]
    closure = ClosureOp(maker.reference, captures, FUNC, location=location)
    if not bound:
        return [closure]
    return [closure, PartialOp([closure, *bound], type, location=location)]


@dataclass
class PassParts(RewritePattern):
    """Replaces the operands at `places`, all now built in sight, by their parts."""

    places: Mapping[Operation, Container[int]]
    graphs: Mapping[str, GraphOp]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        operands: list[SSAValue] = []
        for place, value in enumerate(op.operands):
            if place not in self.places[op]:
                operands.append(value)
            elif function := as_function(value, self.graphs):
                operands += function.arguments
            else:
                operands += cast(MakeTupleOp, value.owner).operands
        op.operands = operands
        op.attributes.pop(TARGETS, None)
        rewriter.notify_op_modified(op)
