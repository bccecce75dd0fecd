"""`anf-simplify`, and the passes that it is made of.

Each pass is a list of *stages*. It runs the first stage that changes anything, then the
eliminator, and starts again, until no stage does. So a later stage only ever sees what
the earlier ones have finished with.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern
from xdsl.utils.exceptions import PassFailedException

from ...dialect.collector import paused_gc
from ..canonicalization import ChooseLayer, ForwardElement, MergePartial
from ..dce.patterns import prune
from .algebra import algebra, change_layouts
from .containers import FoldContainer
from .cse import MergeEqualNodes
from .facts import CopyBudget, Facts
from .fold import FoldKnownShape, FoldPrimitive
from .freeze import drop_idle_state, freeze_weights, functionalize
from .inline import CallOnlyTarget, InlineCall
from .motion import Mover
from .propagate import PropagateConstants
from .rotate import RotateLoop
from .sink import BindArgumentsToArms, CallInArms, SinkIntoArms, SwitchToBranch
from .structure import (
    ApplyCalledPrimitive,
    DecideSwitch,
    DropEmptyDepend,
    FoldTuple,
    ReadThroughDepend,
)
from .unpack import unpack_arguments

__all__ = [
    "AnfFoldPass",
    "AnfFreezePass",
    "AnfInlinePass",
    "AnfSimplifyPass",
    "AnfSinkPass",
]

Stage: TypeAlias = Callable[[Facts], bool]
"""Rewrites the module of the facts, and says whether it changed anything."""

_MAX_GROWTH = 200
_MAX_ELEMENTS = 1 << 12

_MAX_ROUNDS = 200
"""Real programs need fewer than ten. The limit keeps contrived ones linear."""


@paused_gc()
def run_to_fixpoint(
    module: ModuleOp, stages: Sequence[Stage], max_growth: int = _MAX_GROWTH
) -> None:
    budget = CopyBudget(module, max_growth)
    prune(module)
    for _ in range(_MAX_ROUNDS):
        facts = Facts(module, budget)
        if not any(stage(facts) for stage in stages):
            return
        del facts  # It is as large as the eliminator's own analysis.
        prune(module)


def _folding(facts: Facts, max_elements: int) -> list[RewritePattern]:
    return [
        FoldPrimitive(facts, max_elements),
        FoldKnownShape(facts),
        ForwardElement(),
        FoldContainer(facts),
        ReadThroughDepend(),
        FoldTuple(),
        DecideSwitch(),
        ChooseLayer(),
        MergePartial(),
        ApplyCalledPrimitive(),
        DropEmptyDepend(),
    ]


def _propagate(facts: Facts, max_elements: int) -> bool:
    pattern = PropagateConstants(facts)
    return pattern.has_work() and facts.sweep(pattern, *_folding(facts, max_elements))


def _resolve_calls(facts: Facts) -> bool:
    """Makes indirect calls direct."""
    return (
        facts.sweep(CallOnlyTarget(facts))
        or unpack_arguments(facts)
        or facts.sweep(CallInArms(Mover(facts)))
    )


def _sink(facts: Facts) -> bool:
    mover = Mover(facts)
    return facts.sweep(
        SinkIntoArms(mover), BindArgumentsToArms(mover), SwitchToBranch(mover)
    ) or facts.sweep(RotateLoop(mover))


def _check_not_negative(name: str, **options: int) -> None:
    for option, value in options.items():
        if value < 0:
            raise PassFailedException(f"{name}: {option} cannot be negative")


@dataclass(frozen=True)
class AnfInlinePass(ModulePass):
    """Replaces calls by the bodies of their graphs. Loops stay loops."""

    name = "anf-inline"

    max_growth: int = _MAX_GROWTH
    """How many nodes the copies of one graph may add."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        def inline(facts: Facts) -> bool:
            return facts.sweep(InlineCall(facts), ForwardElement())

        _check_not_negative(self.name, max_growth=self.max_growth)
        run_to_fixpoint(op, [inline, _resolve_calls], self.max_growth)


@dataclass(frozen=True)
class AnfFoldPass(ModulePass):
    """Computes constants and known shapes, and takes the branches that they decide."""

    name = "anf-fold"

    max_elements: int = _MAX_ELEMENTS
    """How many elements a result may have beyond the constants that it replaces."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        def fold(facts: Facts) -> bool:
            return facts.sweep(*_folding(facts, self.max_elements))

        _check_not_negative(self.name, max_elements=self.max_elements)
        run_to_fixpoint(op, [fold, partial(_propagate, max_elements=self.max_elements)])


@dataclass(frozen=True)
class AnfSinkPass(ModulePass):
    """Moves work into the one arm that needs it, and so out of loops to their exits."""

    name = "anf-sink"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_to_fixpoint(op, [_sink])


@dataclass(frozen=True)
class AnfFreezePass(ModulePass):
    """Makes constants of the weights that nothing writes, and drops idle state."""

    name = "anf-freeze"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        run_to_fixpoint(op, [freeze_weights, drop_idle_state, functionalize])


@dataclass(frozen=True)
class AnfSimplifyPass(ModulePass):
    """Inlines, folds, merges, sinks and eliminates, until nothing changes."""

    name = "anf-simplify"

    freeze: bool = True
    """Whether the weights that nothing writes become constants."""
    max_growth: int = _MAX_GROWTH
    """As for `anf-inline`."""
    max_elements: int = _MAX_ELEMENTS
    """As for `anf-fold`."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _check_not_negative(
            self.name, max_growth=self.max_growth, max_elements=self.max_elements
        )
        run_to_fixpoint(op, self._stages(), self.max_growth)

    def _stages(self) -> list[Stage]:
        freezing = [freeze_weights, drop_idle_state] if self.freeze else []
        return [
            *freezing,
            functionalize,
            self._rewrite_nodes,
            partial(_propagate, max_elements=self.max_elements),
            _resolve_calls,
            _sink,
            change_layouts,
        ]

    def _rewrite_nodes(self, facts: Facts) -> bool:
        return facts.sweep(
            InlineCall(facts),
            *_folding(facts, self.max_elements),
            MergeEqualNodes(facts),
            algebra(facts),
        )
