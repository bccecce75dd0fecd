"""Applies the patterns to the ops of the source, which it never changes."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Block, Operation, SSAValue

from .builder import Builder
from .patterns import Pattern, name_of
from .values import Graph, Type, Unsupported, Value

if TYPE_CHECKING:
    from .spaces import Space


class _AlreadyRefused(Unsupported):
    """An op needs the result of one that has been reported."""


class Converter(Builder):
    """The builder that patterns are given. It knows what each source value became."""

    def __init__(self, patterns: Mapping[str, Pattern], taken_names: set[str]) -> None:
        super().__init__(taken_names)
        self.patterns = patterns
        self.refused: dict[Operation, str] = {}
        self.functions: dict[str, tuple[Operation, Graph]] = {}
        self.block_graphs: dict[Block, Graph] = {}
        self.space: Space | None = None
        """The loop nest whose body is being lowered for all of its points at once."""
        self.mask: Value | None = None
        """The points at which the ops being lowered really run, if not all."""
        self._values: dict[SSAValue, Value] = {}
        self._types: dict[int, tuple[Attribute, Type]] = {}
        self._inlining: set[Block] = set()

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
            if value.op is None and value.name is None:
                value.name = source.name_hint
                if source.location != UNKNOWN_LOC:
                    value.location = source.location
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
        outer = self._op, self.location
        self._op, self.location = op, op.location
        try:
            self._rewrite(op)
        except Unsupported as reason:
            self._refuse(op, reason)
        self._op, self.location = outer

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
            self[source] = value
            value.name = value.name or source.name_hint
        # Dead code is for `anf-dce` to find and to report.
        if len(results) == 1 and op.results[0].first_use is None and not self.space:
            self.graph.kept.append(results[0])

    def _refuse(self, op: Operation, reason: Unsupported) -> None:
        if not isinstance(reason, _AlreadyRefused):
            self.refused.setdefault(op, str(reason))
        # Stand-ins let the ops that follow be tried, and reported, too.
        for result in op.results:
            with suppress(Unsupported):
                self[result] = Value(self.type_of(result))

    def convert(self, function: Operation) -> None:
        """Lowers an op at the top of the module, with all the graphs that it needs."""
        self.lower(function)
        while self._pending:
            self.graph, op, action = self._pending.popleft()
            self._op = op = op or function
            self.location = op.location
            try:
                action()
            except Unsupported as reason:
                self._refuse(op, reason)

    @contextmanager
    def within(self, space: Space | None, mask: Value | None = None) -> Generator[None]:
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
