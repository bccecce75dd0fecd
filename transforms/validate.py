"""`anf-validate`: MindSpore's test of whether its runtime can take a program.

Each rule is a rewrite pattern that changes nothing and notes its faults, so that one
run reports them all.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import (
    GreedyRewritePatternApplier,
    PatternRewriter,
    RewritePattern,
)

from .. import dialect as anf
from ..dialect import Fault, FaultError
from ..dialect.collector import paused_gc
from ..dialect.constants import leaves
from ..dialect.names import Names
from ..dialect.nodes import constant_of
from ..dialect.sources import Place
from ..dialect.types import element_types
from ..evaluator.primitives.registry import is_legal
from .analysis.arity import miscounted_calls, miscounted_operands
from .analysis.reachability import reachable_graphs
from .rewriting import apply_to
from .state.races import Race, unordered_writes

__all__ = ["AnfValidatePass", "find_faults"]

_ILLEGAL_TYPES: dict[type[Attribute], str] = {
    anf.RecordType: "AbstractClass",
    anf.JTaggedType: "AbstractJTagged",
    anf.EnvType: "AbstractScalar(Type: EnvType)",
    anf.ProblemType: "AbstractScalar(Type: kMetaTypeProblem)",
    anf.ExternalType: "AbstractScalar(Type: kMetaTypeExternal)",
    anf.DictType: "AbstractDictionary",
    anf.SliceType: "AbstractSlice",
    anf.KeywordType: "AbstractKeywordArg",
    anf.EllipsisType: "AbstractEllipsis",
    anf.UndeterminedType: "AbstractUndetermined",
}
"""By MindSpore's name for the abstract value, which is what users search for."""


@dataclass
class _Rule(RewritePattern):
    faults: list[Fault]
    strict: bool

    def _constants(self, op: Operation) -> Iterable[Attribute]:
        """What a constant holds. MindSpore does not look inside its tuples."""
        if type(op) is not anf.ConstantOp:
            return ()
        return leaves(op.value) if self.strict else (op.value,)


class CheckPrimitive(_Rule):
    """A primitive, applied or passed as a value, is one that the runtime has."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for value in (op.prim,) if type(op) is anf.PrimitiveOp else self._constants(op):
            if type(value) is anf.MetaGraphAttr:
                self.faults.append(Fault(f"Illegal primitive: {value.label.data}", op))
            elif type(value) is anf.PrimitiveAttr and not is_legal(value):
                name = value.prim_name
                what = value.get_attr("info", name) if name == "fake_bprop" else name
                self.faults.append(Fault(f"Illegal primitive: {what}", op))


class CheckValue(_Rule):
    """No Python object is left; when strict, nor is a stand-in for a dead node."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for value in self._constants(op):
            if _is_interpreted(value):
                self.faults.append(Fault("Should not use Python object in runtime", op))
            elif self.strict and isinstance(value, anf.ProblemAttr):
                self.faults.append(
                    Fault(f"Illegal value in the graph: {value.data}", op)
                )


def _is_interpreted(value: Attribute | None) -> bool:
    return isinstance(value, anf.PythonObjectAttr) and (
        value.kind.data == "InterpretedObject"
    )


class CheckTypes(_Rule):
    """Each node and parameter has a type that the runtime can hold."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for value in op.parameters if type(op) is anf.GraphOp else op.results:
            if type(value.type) in _ILLEGAL_TYPES or self.strict:
                self._check(value, value if isinstance(value, BlockArgument) else op)

    def _check(self, value: SSAValue, place: Place) -> None:
        constant = constant_of(value)
        if isinstance(constant, anf.StrAttr | anf.ProblemAttr) or _is_interpreted(
            constant
        ):
            return
        if value.type == anf.UNKNOWN and constant is None:
            if not isinstance(place, anf.ClosureOp):
                self.faults.append(Fault("Untyped node in the graph", place))
            return
        stack, seen = [value.type], set[int]()
        while stack:
            part = stack.pop()
            if (abstract := _ILLEGAL_TYPES.get(type(part))) is not None:
                message = f"Illegal type in the graph: {abstract}"
                self.faults.append(
                    Fault(message, place, (f"its type is {value.type}",))
                )
                return
            if id(part) not in seen:
                seen.add(id(part))
                stack += element_types(part) or ()


class CheckOperandCount(_Rule):
    """When strict: a known primitive gets as many operands as it takes."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if isinstance(op, anf.PrimitiveOp) and (problem := miscounted_operands(op)):
            self.faults.append(Fault(f"Wrong number of arguments: {problem}", op))


@dataclass
class CheckArgumentCount(RewritePattern):
    """When strict: a call or a partial fits the graphs that it may reach."""

    faults: list[Fault]
    miscounted: Mapping[Operation, list[str]]

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for problem in self.miscounted.get(op, ()):
            self.faults.append(Fault(f"Wrong number of arguments: {problem}", op))


class CheckOrderOfWrites(RewritePattern):
    """When strict: the data flow orders each write after those to the same Ref."""

    def __init__(self, faults: list[Fault], races: Iterable[Race]) -> None:
        self._faults = faults
        self._races: dict[Operation, list[Race]] = defaultdict(list)
        for race in races:
            self._races[race.second].append(race)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        self._faults += map(_race_fault, self._races.get(op, ()))


def _race_fault(race: Race) -> Fault:
    names = Names()
    note = f"the other is {names.short(race.first)}; MindSpore may run either last"
    ref = names.operand(race.ref)
    return Fault(
        f"Unordered writes to {ref}: no monad orders them", race.second, (note,)
    )


def validation_patterns(
    module: ModuleOp, faults: list[Fault], strict: bool = False
) -> list[RewritePattern]:
    """The rules, which add to `faults` each time that they are offered a faulty op."""
    rules: list[RewritePattern] = [
        rule(faults, strict) for rule in (CheckPrimitive, CheckValue, CheckTypes)
    ]
    if strict:
        races = unordered_writes(module, reachable_graphs(module))
        rules += [
            CheckOperandCount(faults, strict),
            CheckArgumentCount(faults, miscounted_calls(module)),
            CheckOrderOfWrites(faults, races),
        ]
    return rules


@paused_gc()
def find_faults(module: ModuleOp, strict: bool = False) -> list[Fault]:
    """Every fault in the graphs that the roots reach, in the module's order."""
    faults: list[Fault] = []
    rules = validation_patterns(module, faults, strict)
    ops = (op for g in reachable_graphs(module) for op in (g, *g.ops()))
    apply_to(GreedyRewritePatternApplier(rules, dce_enabled=False), ops)
    return faults


@dataclass(frozen=True)
class AnfValidatePass(ModulePass):
    """Fails, with every fault that it finds, if the program is not legal to run."""

    name = "anf-validate"

    strict: bool = False
    """Whether to find what MindSpore's validator misses, too."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if faults := find_faults(op, self.strict):
            raise FaultError(faults)
