"""Conversion patterns: the hook through which every dialect's ops are lowered."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from xdsl.dialects.builtin import UnregisteredOp
from xdsl.ir import Operation

from .values import Value

if TYPE_CHECKING:
    from .converter import Converter

Results: TypeAlias = Value | Sequence[Value] | None
Rewrite: TypeAlias = Callable[..., Results]
_R = TypeVar("_R", bound=Rewrite)


@dataclass(frozen=True)
class Pattern:
    rewrite: Rewrite
    """Takes the converter, the op and its lowered operands; gives the op's results."""
    elementwise: bool
    """Whether it is right for operands that hold many points of a loop nest at once."""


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


def name_of(op: Operation) -> str:
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name
