"""Gives callers their own copies of a graph, for the eliminator to prune apart."""

from dataclasses import dataclass, field
from itertools import count
from typing import cast

from xdsl.dialects.builtin import IntAttr, ModuleOp, StringAttr
from xdsl.ir import Operation, Use
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint, Rewriter

from ... import dialect as anf
from ...dialect.module import copy_of, defined_graphs
from ...dialect.nodes import MARKER, TARGETS
from ...dialect.text import encode
from ..analysis.program import Program
from ..rewriting import apply_to
from .copies import Size, Version, choose_versions
from .liveness import analyse_liveness
from .patterns import prune

_ORIGINAL = "anf.original"
"""While the pass runs, it numbers the ops that were one op in the input."""

_OVERESTIMATE = 4
"""Pruning often leaves copies a few times smaller than can be promised beforehand."""


def specialize(module: ModuleOp, max_growth: int) -> None:
    """Makes the copies that are worth making, and prunes the module."""
    limit = Size.of(module).times(max_growth)
    ops = _all_ops(module)
    apply_to(SplitByUse(len(ops)), reversed(ops))
    program = Program(module)
    versions, all_fit = choose_versions(analyse_liveness(program), limit)
    if not all_fit and max_growth > 1:
        trial = Program(copy_of(module))
        more, _ = choose_versions(analyse_liveness(trial), limit.times(_OVERESTIMATE))
        _copy_and_prune(trial, more)
        if Size.of(trial.module).fits(limit):
            module.body.erase_block(module.body.block)
            trial.module.body.move_blocks(module.body)
            return
    _copy_and_prune(program, versions)


def _all_ops(module: ModuleOp) -> list[Operation]:
    return [op for graph in defined_graphs(module).values() for op in graph.ops()]


def _copy_and_prune(program: Program, versions: list[Version]) -> None:
    _make_copies(program, versions)
    ops = [op for op in _all_ops(program.module) if op.attributes]
    apply_to(MergeRepeats(), ops)
    if any(version.is_copy for version in versions):
        for op in ops:
            op.attributes.pop(TARGETS, None)
    prune(program.module)


def _copy_cost(op: Operation, use: Use) -> int:
    """The time to give `use` its own `op`, in units of making a small op.

    Making an op takes as long as linking 8 of its operands. To change one operand of
    the user, xDSL copies them all, which is 8 times faster again.
    """
    return 1 + len(op.operands) // 8 + len(use.operation.operands) // 64


@dataclass
class SplitByUse(RewritePattern):
    """Repeats a function expression for each use, so each can take another copy.

    %f = anf.closure @g           %f1 = anf.closure @g
    %f(%x), %f(%y)          ->    %f2 = anf.closure @g
                                  %f1(%x), %f2(%y)
    """

    allowance: int
    """What the further repeats may cost in all."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if type(op) not in (anf.ClosureOp, anf.PartialOp, anf.SwitchOp):
            return
        if not op.results[0].has_more_than_one_use() or MARKER in op.attributes:
            return
        op.attributes[_ORIGINAL] = IntAttr(id(op))
        for use in list(op.results[0].uses)[1:]:
            self.allowance -= _copy_cost(op, use)
            if self.allowance < 0:
                return
            repeat = rewriter.insert(copy_of(op), InsertPoint.after(op))
            use.operation.operands[use.index] = repeat.results[0]


@dataclass
class MergeRepeats(RewritePattern):
    """Undoes `SplitByUse` wherever the repeats have stayed alike."""

    first: dict[object, Operation] = field(default_factory=dict[object, Operation])

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if (original := op.attributes.pop(_ORIGINAL, None)) is not None:
            key = (op.parent, original, op.properties.get("graph"), *op.operands)
            if (first := self.first.setdefault(key, op)) is not op:
                rewriter.replace(op, (), first.results)


def _make_copies(program: Program, versions: list[Version]) -> None:
    taken = set(program.graphs)
    numbers = count(1)
    graphs: dict[Version, anf.GraphOp] = {}
    copied_ops: dict[Version, dict[Operation, Operation]] = {}
    for version in versions:
        original = graphs[version] = cast(anf.GraphOp, version.graph.op)
        if version.is_copy:
            # MindSpore names its own clones so.
            names = (encode(f"{n}_{original.graph_name}") for n in numbers)
            copy = graphs[version] = _copy(
                original, next(n for n in names if n not in taken)
            )
            taken.add(copy.symbol)
            Rewriter.insert_op(copy, InsertPoint.at_end(program.module.body.block))
            copied_ops[version] = dict(
                zip(original.block.ops, copy.block.ops, strict=True)
            )
    for version in versions:
        for closure, target in version.closures.items():
            if (
                isinstance(op := program.places[closure], anf.ClosureOp)
                and target.is_copy
            ):
                op = copied_ops[version][op] if version.is_copy else op
                op.properties["graph"] = graphs[target].reference
                graphs[version].order = None


def _copy(original: anf.GraphOp, symbol: str) -> anf.GraphOp:
    copy = copy_of(original)
    copy.sym_name, copy.sym_visibility = StringAttr(symbol), StringAttr("private")
    copy.label = copy.order = None
    return copy
