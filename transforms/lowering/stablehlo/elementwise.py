"""What the patterns of elementwise ops share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias, TypeVar

from xdsl.ir import Operation

from ..building import shapes
from ..building.converter import Converter
from ..building.patterns import Lowerings
from ..building.values import Unsupported, Value, common_shape

Formula: TypeAlias = Callable[..., Value]
"""Takes the converter and operands that broadcast together."""

_F = TypeVar("_F", bound=Formula)


@dataclass
class ElementwiseLowerings(Lowerings):
    """Patterns that are a formula of the operands, which other patterns can use too."""

    formulas: dict[str, Formula] = field(default_factory=dict[str, Formula])

    def elementwise(self, name: str) -> Callable[[_F], _F]:
        def register(formula: _F) -> _F:
            def rewrite(b: Converter, _: Operation, *operands: Value) -> Value:
                require_one_dtype(operands)
                return formula(b, *unstretched(b, operands))

            self.formulas[name] = formula
            self.of(name, elementwise=True)(rewrite)
            return formula

        return register

    def same_as(self, dialect: str, **primitives: str) -> None:
        """Lowers each op to the primitive that means the same."""
        for mnemonic, primitive in primitives.items():
            self.elementwise(f"{dialect}.{mnemonic}")(partial(_apply, primitive))


def _apply(primitive: str, b: Converter, *operands: Value) -> Value:
    return b.apply(primitive, *operands)


def require_one_dtype(operands: Sequence[Value]) -> None:
    if any(x.dtype != operands[0].dtype for x in operands):
        raise Unsupported("its operands differ in element type")


def unstretched(b: Converter, operands: Sequence[Value]) -> list[Value]:
    """The operands from before they were broadcast, where another gives the shape.

    StableHLO spells out every broadcast, and most primitives need none.
    """
    result = list(operands)
    for position, x in enumerate(result if len(result) > 1 else ()):
        source = x.operands[0] if x.applies("BroadcastTo") else shapes.uniform(b, x)
        others = result[:position] + result[position + 1 :]
        if source is not None and common_shape(others) == common_shape(result):
            result[position] = source
    return result


def in_one_shape(primitive: str, b: Converter, *operands: Value) -> Value:
    """One of the few elementwise primitives that do not broadcast in MindSpore."""
    sizes = shapes.common_sizes(b, operands)
    return b.apply(primitive, *(shapes.broadcast(b, x, sizes) for x in operands))


def is_complex(x: Value) -> bool:
    return x.dtype.kind == "c"


def real_part(b: Converter, x: Value) -> Value:
    return b.apply("Real", x) if is_complex(x) else x


def imaginary_part(b: Converter, x: Value) -> Value:
    if is_complex(x):
        return b.apply("Imag", x)
    return shapes.broadcast(b, b.scalar(0, x.dtype), shapes.sizes_of(b, x))


def conjugate(b: Converter, x: Value) -> Value:
    return b.apply("Conj", x) if is_complex(x) else x
