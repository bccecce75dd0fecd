"""Applies the patterns to the ops of the source, which it never changes."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import ParamSpec, Protocol, TypeAlias, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC, UnregisteredOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue
from xdsl.ir.affine import AffineExpr

from ....dialect import GraphOp
from ....dialect.types import as_tensor, shape_of_type
from ...builder import Builder
from .value_builder import ValueBuilder
from .values import Type, Unsupported, Value

Results: TypeAlias = Value | Sequence[Value] | None
Rewrite: TypeAlias = Callable[..., Results]

_P = ParamSpec("_P")
_T = TypeVar("_T")


@dataclass(frozen=True)
class Pattern:
    rewrite: Rewrite
    """Takes the converter, the op and its lowered operands; gives the op's results."""
    elementwise: bool
    """Whether it is right for operands that hold many points of a loop nest at once."""


class Points(Protocol):
    """The points of a loop nest, whose body is lowered for all of them at once."""

    def index(self, index: AffineExpr) -> Value:
        """An affine function of the loop indices, at every point."""
        ...


def name_of(op: Operation) -> str:
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


class _AlreadyRefused(Unsupported):
    """An op needs the result of one that has been reported."""


def _require_shape(source: SSAValue, value: Value) -> None:
    """Few ops have a verifier for their shapes, so the lowering's own are the check."""
    tensor, found = as_tensor(source.type), value.type.shape
    written = None if tensor is None else shape_of_type(tensor)
    if written is None or found is None or written == found:
        return
    sizes = zip(written, found, strict=False)
    if len(written) != len(found) or any(m != n and min(m, n) >= 0 for m, n in sizes):
        computed = value.type.attribute
        raise Unsupported(f"its operands give {computed}, not {source.type}")


class Converter(ValueBuilder):
    """The builder that patterns are given. It knows what each source value became."""

    def __init__(self, patterns: Mapping[str, Pattern], builder: Builder) -> None:
        super().__init__(builder)
        self.patterns = patterns
        self.refused: dict[Operation, str] = {}
        self.functions: dict[str, tuple[Operation, GraphOp]] = {}
        self.symbols: Mapping[str, Operation] = {}
        """The functions, globals and other symbols of the source."""
        self.entry: str | None = None
        """The name of the entry, unless something calls it."""
        self.block_graphs: dict[Block, GraphOp] = {}
        self.space: Points | None = None
        """The loop nest whose body is being lowered for all of its points at once."""
        self.mask: Value | None = None
        """The points at which the ops being lowered really run, if not all."""
        self._values: dict[SSAValue, Value] = {}
        self._types: dict[int, tuple[Attribute, Type]] = {}
        self._inlining: set[Block] = set()
        self._op: Operation | None = None

    def type_of(self, source: SSAValue | Attribute) -> Type:
        """The lowered type of a source value or type."""
        if isinstance(source, SSAValue):
            source = source.type
        if (known := self._types.get(id(source))) is None:
            known = self._types[id(source)] = source, Type.of(source)
        return known[1]

    def types_of(self, sources: Iterable[SSAValue | Attribute]) -> list[Type]:
        return [self.type_of(source) for source in sources]

    def result_of(self, op: Operation) -> Value:
        """A stand-in for the result of `op`, to ask for its dtype and shape."""
        return Value(self.type_of(op.results[0]))

    def __getitem__(self, source: SSAValue) -> Value:
        """What a value of the source has become."""
        if (value := self._values.get(source)) is not None:
            return value
        if self.refused:
            raise _AlreadyRefused
        raise Unsupported("it uses a value that is not defined before it")

    def __setitem__(self, source: SSAValue, value: Value) -> None:
        self._values[source] = value

    def enter(self, block: Block, arguments: Sequence[Value]) -> None:
        """Gives a block's arguments their values."""
        if len(block.args) != len(arguments):
            count = len(block.args)
            raise Unsupported(f"a block of {count} arguments is given {len(arguments)}")
        for source, value in zip(block.args, arguments, strict=True):
            if isinstance(ssa := value.ssa, BlockArgument) and ssa.name_hint is None:
                ssa.name_hint = source.name_hint
                if source.location != UNKNOWN_LOC:
                    ssa.location = source.location
            self[source] = value

    def run(self, block: Block, arguments: Sequence[Value]) -> None:
        """Lowers a block whose terminator finishes the current graph."""
        self.enter(block, arguments)
        for op in block.ops:
            self.lower(op)

    def inline(self, block: Block, arguments: Sequence[Value] = ()) -> list[Value]:
        """Lowers a block in place, and gives the operands of its terminator."""
        if block in self._inlining:
            raise Unsupported("it is recursive, in the body of a tensor op")
        self.enter(block, arguments)
        *ops, terminator = block.ops
        self._inlining.add(block)
        for op in ops:
            self.lower(op)
        self._inlining.remove(block)
        return [self[operand] for operand in terminator.operands]

    def lower(self, op: Operation) -> None:
        """Applies the pattern of `op`, or notes why that cannot be done."""
        outer = self._op, self.builder.location
        self._op, self.builder.location = op, op.location
        try:
            self._rewrite(op)
        except Unsupported as reason:
            self._refuse(op, reason)
        self._op, self.builder.location = outer

    def _rewrite(self, op: Operation) -> None:
        if (pattern := self.patterns.get(name_of(op))) is None:
            raise _AlreadyRefused
        if self.space is not None and not pattern.elementwise:
            raise Unsupported("it has no whole-tensor form in the body of a tensor op")
        results = pattern.rewrite(self, op, *[self[value] for value in op.operands])
        results = [results] if isinstance(results, Value) else results or ()
        if len(results) != len(op.results):
            raise Unsupported(f"it has {len(op.results)} results, not {len(results)}")
        for source, value in zip(op.results, results, strict=True):
            if value.type.shape and self.space is None:
                _require_shape(source, value)
            self._values[source] = value
            if (name := source.name_hint) and value.ssa.name_hint is None:
                value.ssa.name_hint = name
        # Dead code is for `anf-dce` to find and to report.
        if len(results) == 1 and op.results[0].first_use is None and not self.space:
            self.kept.add(results[0].ssa)

    def _refuse(self, op: Operation, reason: Unsupported) -> None:
        if not isinstance(reason, _AlreadyRefused):
            self.refused.setdefault(op, str(reason))
        # Stand-ins let the ops that follow be tried, and reported, too.
        for result in op.results:
            with suppress(Unsupported):
                self[result] = Value(self.type_of(result))

    @property
    def result_type(self) -> Type:
        """What the current graph returns."""
        return Type.viewing(self.builder.result_type_of(self.builder.graph))

    def new_graph(
        self,
        role: str,
        parameters: Sequence[Type],
        result: Type,
        build: Callable[..., Value | None],
    ) -> GraphOp:
        """A private graph, which may use any value that is in sight here.

        `build` takes its parameters and gives its result, or sees to it that `finish`
        is called. It runs later, so nesting in the source takes no stack.
        """
        lower = self.for_later(build)

        def fill(_: Builder, *given: SSAValue) -> SSAValue | None:
            value = lower(*map(Value.of, given))
            return None if value is None else value.ssa

        name, types = self.builder.name_for(role), [t.attribute for t in parameters]
        return self.builder.new_graph(name, types, fill, result.attribute)

    def later(self, action: Callable[[], None]) -> None:
        """Goes on with the current graph once the current pattern has returned."""
        self.builder.later(self.for_later(action), self.builder.insertion_point)

    def for_later(self, action: Callable[_P, _T]) -> Callable[_P, _T | None]:
        """`action`, with what it cannot lower blamed on the op being lowered now."""
        op = self._op

        def run(*arguments: _P.args, **keywords: _P.kwargs) -> _T | None:
            self._op = op
            try:
                return action(*arguments, **keywords)
            except Unsupported as reason:
                if op is None:
                    raise
                self._refuse(op, reason)

        return run

    @contextmanager
    def within(
        self, space: Points | None, mask: Value | None = None
    ) -> Generator[None]:
        outer = self.space, self.mask
        self.space, self.mask = space, mask
        try:
            yield
        finally:
            self.space, self.mask = outer

    def masked(self, condition: Value, lower: Callable[[], list[Value]]) -> list[Value]:
        """Lowers ops that run only at the points where `condition` holds."""
        if self.mask is not None:
            condition = self.apply("LogicalAnd", self.mask, condition)
        with self.within(self.space, condition):
            return lower()

    def guard(self, operand: Value, harmless: float) -> Value:
        """`operand`, but `harmless` at the points where its op does not really run."""
        return (
            operand if self.mask is None else self.select(self.mask, operand, harmless)
        )
