"""Rewrites that keep a module's meaning and bring it into a form that MindSpore runs.

Its loader infers types but does not optimise, so its backend sees the graphs as they
are written, and accepts little that its own compiler would not have left there.
"""

from dataclasses import dataclass
from functools import cached_property

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, SymbolRefAttr, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ....dialect import (
    CallOp,
    ConstantOp,
    GraphOp,
    IOMonadAttr,
    ListAttr,
    NoneValueAttr,
    PartialOp,
    PrimitiveAttr,
    PrimitiveOp,
    ProblemAttr,
    StructuralOp,
    TupleAttr,
    TupleGetItemOp,
    UMonadAttr,
    apply_primitive,
    type_of,
)
from ....dialect.collector import paused_gc
from ....dialect.constants import leaves
from ....dialect.nodes import constant_of
from ....evaluator.primitives.matching import definition_of
from ....formats.mindir import kept
from ...builder import Builder
from ...canonicalization import ChooseArm, merged_operands, partials_under
from ...closures import captures_to_partials
from ...monads import thread_state
from ...symbols import GraphNames
from ..bitcasts import ExpandBitcast
from ..upgrade import needs_upgrade, upgrade
from .assertions import AssertByCheckingNumerics, has_dynamic_input
from .empty_values import fill_empty_values, make_sequence, wrap_monad_results
from .nested_form import require_only_graphs
from .weights import thaw_weights

_NOT_ELEMENTS = (
    NoneValueAttr,
    UMonadAttr,
    IOMonadAttr,
    PrimitiveAttr,
    ProblemAttr,
    SymbolRefAttr,
)
"""What the loader does not read from inside a constant tuple."""

_RENAMED = {
    "make_tuple": "MakeTuple",
    "MakeList": "make_list",
    "tuple_getitem": "TupleGetItem",
    "ListGetItem": "list_getitem",
    "switch": "Switch",
    "SwitchLayer": "switch_layer",
    "depend": "Depend",
}


@dataclass(frozen=True)
class AnfToMindsporePass(ModulePass):
    """Rewrites what MindSpore's backend would not run, as writing a `.mindir` does."""

    name = "anf-to-mindspore"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        lower_for_backend(op)


@paused_gc()
def lower_for_backend(module: ModuleOp) -> None:
    require_only_graphs(module)
    thread_state(module)
    thaw_weights(module)
    captures_to_partials(module)
    # Inference would leave the arm that is not taken untyped, and the backend fail.
    _apply(module, ChooseArm(), ExpandConstant(module))
    _apply(module, BindAtOnce(), last_first=True)
    _apply(module, CallPrimitiveByName(), WidenIndex(), ExpandBitcast())
    if has_dynamic_input(module):
        _apply(module, AssertByCheckingNumerics())
    if needs_upgrade(module) or not _is_best_left_to_loader(module):
        upgrade(module)
    _apply(module, RenameStructure())
    wrap_monad_results(module)
    fill_empty_values(module)


def _is_best_left_to_loader(module: ModuleOp) -> bool:
    """An old export stays as it was. So do primitives whose options are not known."""
    return kept.REST in module.attributes or any(
        isinstance(op, PrimitiveOp) and op.prim.attrs and definition_of(op) is None
        for op in module.walk()
    )


def _apply(
    module: ModuleOp, *patterns: RewritePattern, last_first: bool = False
) -> None:
    applier = GreedyRewritePatternApplier(list(patterns), dce_enabled=False)
    walker = PatternRewriteWalker(
        applier, apply_recursively=False, walk_reverse=last_first
    )
    walker.rewrite_module(module)


@dataclass
class ExpandConstant(RewritePattern):
    """Builds from nodes a constant that the loader cannot read or the backend pass.

    constant (1, None)          ->    make_tuple(constant 1, constant None)
    constant DeadNode           ->    constant 0
    an unused function          ->    closure @unused, which returns 0
    """

    module: ModuleOp

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConstantOp, rewriter: PatternRewriter, /) -> None:
        value, unused = op.properties["value"], op.unused is not None
        if _needs_nodes(value) or _needs_stand_in(value, unused):
            built = self._build(Builder.before(op, rewriter), value, unused)
            rewriter.replace(op, [], [built])

    def _build(self, b: Builder, value: Attribute, unused: bool) -> SSAValue:
        if isinstance(value, TupleAttr | ListAttr) and _needs_nodes(value):
            elements = [self._build(b, element, unused) for element in value]
            return make_sequence(b, elements, type_of(value))
        if not _needs_stand_in(value, unused):
            return b.constant(value)
        if isinstance(value, ProblemAttr):
            return b.constant(0)
        return b.function(self._unused_graph)

    @cached_property
    def _unused_graph(self) -> GraphOp:
        graph = GraphOp(GraphNames.of(self.module).fresh("unused"), public=False)
        self.module.body.block.add_op(graph)
        b = Builder.at_end(graph)
        b.finish(b.constant(0))
        return graph


def _needs_nodes(value: Attribute) -> bool:
    return isinstance(value, TupleAttr | ListAttr) and any(
        isinstance(leaf, _NOT_ELEMENTS) for leaf in leaves(value)
    )


def _needs_stand_in(value: Attribute, unused: bool) -> bool:
    return isinstance(value, ProblemAttr) or (
        unused and isinstance(value, PrimitiveAttr)
    )


class WidenIndex(RewritePattern):
    """`t[1 : i32]` becomes `t[1 : i64]`, the only index that the backend reads."""

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: TupleGetItemOp, rewriter: PatternRewriter, /
    ) -> None:
        index = constant_of(op.index)
        if isinstance(index, IntegerAttr) and index.get_type() != i64:
            wide = Builder.before(op, rewriter).constant(index.value.data)
            op.operands = (op.input, wide)
            rewriter.notify_op_modified(op)


class RenameStructure(RewritePattern):
    """`tuple_getitem` becomes `TupleGetItem`, and so on: 2.10 knows one name each."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, StructuralOp) and op.primitive.prim_name in _RENAMED:
            name = _RENAMED[op.primitive.prim_name]
            op.prim = PrimitiveAttr(name, op.primitive.attrs)
            rewriter.notify_op_modified(op)


class BindAtOnce(RewritePattern):
    """The backend binds arguments only to a graph, so no partial may be left between.

        partial(partial(f, a), b)(c)    ->    f(a, b, c)

    Unlike `MergePartial`, it goes on through a partial that is shared or large.
    Apply it to the last op first, or a chain's arguments are copied at every link.
    """

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: CallOp | PartialOp, rewriter: PatternRewriter, /
    ) -> None:
        if isinstance(op, PartialOp) and op.result.first_use is None:
            return
        if not (partials := list(partials_under(op))):
            return
        op.operands = merged_operands([op, *partials])
        rewriter.notify_op_modified(op)
        for partial in partials:
            if partial.result.first_use is None:
                rewriter.erase(partial)


class CallPrimitiveByName(RewritePattern):
    """`call(constant Add, x, y)` becomes `Add(x, y)`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: CallOp, rewriter: PatternRewriter, /) -> None:
        if isinstance(primitive := constant_of(op.callee), PrimitiveAttr):
            type, location = op.result.type, op.location
            node = apply_primitive(primitive, op.arguments, type, location=location)
            rewriter.replace(op, node)
