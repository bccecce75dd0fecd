"""Conversion patterns: the hook through which every dialect's ops are lowered."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from xdsl.ir import Operation

from .converter import Converter, Pattern, Results, Rewrite
from .values import Value

_R = TypeVar("_R", bound=Rewrite)


@dataclass
class Lowerings:
    """The patterns of one dialect, by the name of the op that each rewrites."""

    patterns: dict[str, Pattern] = field(default_factory=dict[str, Pattern])

    def of(
        self, *ops: type[Operation] | str, elementwise: bool = False
    ) -> Callable[[_R], _R]:
        """Decorates a pattern. An op that is read unregistered is given by name."""

        def register(rewrite: _R) -> _R:
            for op in ops:
                name = op if isinstance(op, str) else op.name
                self.patterns[name] = Pattern(rewrite, elementwise)
            return rewrite

        return register

    def formula(self, *ops: type[Operation] | str) -> Callable[[_R], _R]:
        """Decorates an elementwise pattern that needs the operands but not the op."""

        def register(formula: _R) -> _R:
            def rewrite(b: Converter, _: Operation, *operands: Value) -> Results:
                return formula(b, *operands)

            self.of(*ops, elementwise=True)(rewrite)
            return formula

        return register

    def primitives(self, names: dict[type[Operation], str]) -> None:
        """Lowers each op to the elementwise primitive that means the same."""

        def rewrite(b: Converter, op: Operation, *operands: Value) -> Value:
            return b.apply(names[type(op)], *operands)

        self.of(*names, elementwise=True)(rewrite)

    def terminators(self, *ops: type[Operation] | str) -> None:
        """Declares the ops that give a region's results."""

        def rewrite(b: Converter, _: Any, *results: Value) -> None:
            b.finish(b.pack(results))

        self.of(*ops)(rewrite)
