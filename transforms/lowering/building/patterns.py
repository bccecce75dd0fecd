"""Conversion patterns: the hook through which every dialect's ops are lowered."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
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

    def primitives(self, names: Mapping[Any, str]) -> None:
        """Lowers each op to the elementwise primitive that means the same."""
        for op, primitive in names.items():
            self.formula(op)(partial(_apply, primitive))

    def terminators(self, *ops: type[Operation] | str) -> None:
        """Declares the ops that give a region's results."""

        def rewrite(b: Converter, _: Operation, *results: Value) -> None:
            b.finish(b.pack(results))

        self.of(*ops)(rewrite)


def _apply(primitive: str, b: Converter, *operands: Value) -> Value:
    return b.apply(primitive, *operands)


def named(dialect: str, mnemonics: Iterable[str] | str) -> list[str]:
    """The names of some ops of one dialect: `named("tosa", "add sub")`."""
    listed = mnemonics.split() if isinstance(mnemonics, str) else mnemonics
    return [f"{dialect}.{mnemonic}" for mnemonic in listed]
