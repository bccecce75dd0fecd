"""Rewrites a module of MindSpore 1.x in the primitives of 2.10, with the same meaning.

2.10 has an operator, a `PrimFunc`, for most of the older primitives. It takes the
options as operands, and in a few cases computes something else:

    Div(a, b)                             ->  RealDiv(a, b), which keeps integers whole
    ReduceSum(x, 1) [keep_dims = true]    ->  ReduceSum(x, 1, true, false)

Releases 2.0 to 2.2 still had the older primitives, so their modules are upgraded too.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriteWalker,
    RewritePattern,
    op_type_rewrite_pattern,
)

from ...dialect import (
    ConstantOp,
    Fault,
    FaultError,
    PrimitiveAttr,
    PrimitiveOp,
    Version,
    in_version,
    set_version,
    version_of,
)
from ...dialect.collector import paused_gc
from ...dialect.constants import leaves
from ...evaluator.errors import PrimitiveError
from ...evaluator.primitives.encoding import encode
from ...evaluator.primitives.matching import Match, decode, definition_of, match
from ...evaluator.primitives.registry import lookup
from ...evaluator.primitives.scalars import bool_not, scalar_eq, scalar_ne
from ...evaluator.running.mutation import written_through_loads
from ..builder import Builder
from .older_meanings import OLDER_MEANINGS, differs


@dataclass(frozen=True)
class AnfUpgradePass(ModulePass):
    """Makes a 2.x module of operators from an older one, with the same results."""

    name = "anf-upgrade"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        upgrade(op)


@paused_gc()
def upgrade(module: ModuleOp) -> None:
    """Raises `FaultError` where the meaning hangs on a type that the module lacks."""
    version = version_of(module)
    if version is Version.V1:
        PatternRewriteWalker(PassWrittenRefs()).rewrite_module(module)
    set_version(module, Version.V2)
    older = KeepOlderMeaning(version), RefuseAsValue(version)
    for pattern in (*older, NegateEquality(), MoveOptions(version)):
        PatternRewriteWalker(pattern, apply_recursively=False).rewrite_module(module)


def needs_upgrade(module: ModuleOp) -> bool:
    """Whether MindSpore 2.10 would misread the module as it is.

    Its loader converts the older primitives by name, but only in a model that has no
    operator, and with no regard for their meaning.
    """
    version = version_of(module)
    nodes = (op for op in module.walk() if isinstance(op, PrimitiveOp))
    return any(op.prim.is_operator or differs(op, version) for op in nodes)


def is_older(op: PrimitiveOp) -> bool:
    """Whether 2.10 has an operator in place of the primitive that `op` applies."""
    definition = None if op.prim.is_operator else definition_of(op)
    return bool(definition and definition.signature and definition.is_prim_func)


class PassWrittenRefs(RewritePattern):
    """`BatchNorm(..., load(mean, u), ...)` in training takes `mean`, which it moves."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        for index, ref in written_through_loads(op).items():
            op.operands[index] = ref
            rewriter.notify_op_modified(op)


@dataclass
class KeepOlderMeaning(RewritePattern):
    """Replaces a node by operators that compute what it did; see `OLDER_MEANINGS`."""

    version: Version | None

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if not differs(op, self.version):
            return
        try:
            node = decode(op)
            value = OLDER_MEANINGS[node.definition](Builder.before(op, rewriter), node)
        except PrimitiveError as error:
            message = f"cannot write {op.prim.prim_name} for MindSpore 2.x: {error}"
            raise FaultError(Fault(message, op)) from None
        rewriter.replace(op, [], [value])


@dataclass
class RefuseAsValue(RewritePattern):
    """Scalar arithmetic of 1.x that is passed as a function has no types to go by."""

    version: Version | None

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: ConstantOp, rewriter: PatternRewriter, /) -> None:
        for leaf in leaves(op.value):
            if not isinstance(leaf, PrimitiveAttr):
                continue
            definition = lookup(leaf.prim_name)
            is_1x = in_version(leaf, self.version).version is Version.V1
            if is_1x and definition and definition.name in ("ScalarDiv", "ScalarMod"):
                cause = "it is passed as a value; anf-simplify may bring it to its call"
                message = f"cannot write {leaf.prim_name} for MindSpore 2.x: {cause}"
                raise FaultError(Fault(message, op))


class NegateEquality(RewritePattern):
    """`scalar_ne(x, y)`, which 2.10 lacks, becomes `BoolNot(ScalarEq(x, y))`."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        if node := match(op, scalar_ne):
            b = Builder.before(op, rewriter)
            equal = b.apply(scalar_eq, *node.operands)
            rewriter.replace(op, [], [b.apply(bool_not, equal)])


@dataclass
class MoveOptions(RewritePattern):
    """`Softmax(x) [axis = 1]` becomes the operator `Softmax(x, (1))`.

    A 1.x primitive that has no operator gets its attributes as 2.10 spells them.
    A node with an option that its definition cannot honour stays as it is.
    """

    version: Version | None

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: PrimitiveOp, rewriter: PatternRewriter, /) -> None:
        is_1x = in_version(op.prim, self.version).version is Version.V1
        if not is_older(op) and not (is_1x and _has_options(op)):
            return
        try:
            node = decode(op)
            primitive, operands = encode(node.definition, *_arguments(node), Version.V2)
        except PrimitiveError:
            return
        b, monads = Builder.before(op, rewriter), op.operands[len(node.operands) :]
        op.operands = (*map(b.operand, operands), *monads)
        op.prim = PrimitiveAttr(
            primitive.prim_name,
            {**_annotations(node), **primitive.attrs},
            kind=primitive.kind,
            prim_type=None,
            instance_name=op.prim.instance_name,
        )
        rewriter.notify_op_modified(op)


def _has_options(op: PrimitiveOp) -> bool:
    signature = (definition := definition_of(op)) and definition.signature
    return bool(signature and any(p.is_option for p in signature.parameters))


def _arguments(node: Match) -> tuple[list[object], dict[str, object]]:
    """As `encode` takes them. A primitive such as Print has any number of operands."""
    signature = node.definition.signature
    if signature is not None and signature.variadic:
        keywords = {p.name: node.options[p.name] for p in signature.keywords}
        return list(node.operands), keywords
    return [], node.data | node.options


def _annotations(node: Match) -> dict[str, object]:
    """The attributes that hold no option."""
    signature = node.definition.signature
    parameters = signature.parameters if signature else ()
    options = {key for parameter in parameters for key in parameter.attributes}
    return {k: v for k, v in node.op.primitive.attrs.items() if k not in options}
