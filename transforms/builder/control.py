"""The whole builder: branches as switches between graphs, and loops as tail calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.ir import Attribute, SSAValue

from ...dialect import GraphOp
from ...dialect.types import sequence_type
from .graphs import Fill, GraphBuilder
from .inlining import inline_graph


class Builder(GraphBuilder):
    """Builds typed nodes, branches and loops.

    b = Builder.before(op, rewriter)
    y = b.cond(b.apply(less, x, 0), lambda b: b.apply(neg, x), lambda b: x)
    rewriter.replace(op, [], [y])
    """

    def cond(
        self,
        test: SSAValue,
        if_true: Fill,
        if_false: Fill,
        result_type: Attribute | None = None,
    ) -> SSAValue:
        """`if_true(b) if test else if_false(b)`. Several results are a tuple."""
        with self.new_graphs():
            then = self._arm("then", if_true, result_type)
            otherwise = self._arm("else", if_false, result_type)
            return self.call(self.either(test, then, otherwise))

    def switch(
        self,
        index: SSAValue,
        cases: Sequence[Fill],
        result_type: Attribute | None = None,
    ) -> SSAValue:
        """`cases[index](b)`."""
        with self.new_graphs():
            arms = [self._arm("case", fill, result_type) for fill in cases]
            return self.call(self.choose(index, arms))

    def while_loop(
        self,
        initial: Sequence[SSAValue],
        test: Callable[..., SSAValue],
        body: Callable[..., Sequence[SSAValue]],
        types: Sequence[Attribute] | None = None,
        *,
        first_result: int = 0,
    ) -> list[SSAValue]:
        """`while test(b, *carried): carried = body(b, *carried)`, as a tail call.

        It gives the last carried values, from `first_result` on. They have the `types`
        of the initial ones unless others are given.
        """
        types = [value.type for value in initial] if types is None else types
        kept = types[first_result:]
        type = kept[0] if len(kept) == 1 else sequence_type(kept)

        def header(b: Builder, *carried: SSAValue) -> SSAValue:
            loop = b.graph

            def repeat(b: Builder) -> SSAValue:
                return b.call(loop, *body(b, *carried))

            def stop(b: Builder) -> Sequence[SSAValue]:
                return carried[first_result:]

            holds = test(b, *carried)
            again = b._arm("body", repeat, type)
            leave = b._arm("exit", stop, type)
            return b.call(b.either(holds, again, leave))

        with self.new_graphs():
            loop = self.new_graph(self.name_for("loop"), types, header, type)
            result = self.call(loop, *initial)
        return self.unpack(result, len(kept))

    def for_loop(
        self,
        bounds: tuple[SSAValue, SSAValue, SSAValue],
        initial: Sequence[SSAValue],
        body: Callable[..., Sequence[SSAValue]],
        types: Sequence[Attribute] | None = None,
    ) -> list[SSAValue]:
        """`for i in range(*bounds): carried = body(b, i, *carried)`.

        The bounds are integer tensors of rank 0, and the step is positive.
        """
        start, stop, step = bounds

        def test(b: Builder, i: SSAValue, *_: SSAValue) -> SSAValue:
            return b.apply("Less", i, stop)

        def advance(b: Builder, i: SSAValue, *carried: SSAValue) -> list[SSAValue]:
            following = body(b, i, *carried)
            return [b.apply("Add", i, step), *following]

        counted = None if types is None else [start.type, *types]
        return self.while_loop(
            [start, *initial], test, advance, counted, first_result=1
        )

    def inline(self, graph: GraphOp, arguments: Sequence[SSAValue]) -> SSAValue:
        """Copies the body of `graph` here, and gives its result.

        `arguments` are its captures, then its parameters. The copies keep their source
        lines, their scopes and the order of their effects.
        """
        return inline_graph(self, graph, arguments)

    def _arm(self, role: str, fill: Fill, type: Attribute | None) -> SSAValue:
        """A function of no arguments, so that it runs only if it is chosen."""
        return self.function(self.new_graph(self.name_for(role), (), fill, type))
