"""Sparse tensors, as records of their dense parts."""

from typing import Any

from ..abstract import Abstract, AbstractSparse, AbstractTensor
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..values import Sparse, kind_name
from .definition import PrimitiveDef

_PARTS = {
    "RowTensor": ("Indices", "Values", "DenseShape"),
    "SparseTensor": ("Indices", "Values", "DenseShape"),
    "COOTensor": ("Indices", "Values", "DenseShape"),
    "CSRTensor": ("Indptr", "Indices", "Values", "DenseShape"),
}


def _maker(kind: str) -> PrimitiveDef:
    def check(parts: tuple[Any, ...]) -> None:
        if len(parts) != (count := len(_PARTS[kind])):
            raise PrimitiveError(
                f"it takes {count} operands, but is given {len(parts)}"
            )

    def make(*parts: Any) -> Sparse:
        check(parts)
        return Sparse(kind, parts)

    def infer(*parts: Abstract) -> Abstract:
        check(parts)
        values = expect(parts[-2], AbstractTensor, "the values")
        return AbstractSparse(parts, kind, values.dtype)

    return PrimitiveDef(f"Make{kind}", make, infer=infer)


def _getter(kind: str, index: int) -> PrimitiveDef:
    def get(x: Any) -> Any:
        if not isinstance(x, Sparse) or x.kind != kind:
            raise PrimitiveError(f"expected a {kind}, not {kind_name(x)}")
        return x.parts[index]

    def infer(x: Abstract) -> Abstract:
        if (x := expect(x, AbstractSparse)).kind != kind:
            raise PrimitiveError(f"expected a {kind}, not {x}")
        return x.elements[index]

    return PrimitiveDef(f"{kind}Get{_PARTS[kind][index]}", get, infer=infer)


MAKERS = [_maker(kind) for kind in _PARTS]
GETTERS = [
    _getter(kind, i) for kind, parts in _PARTS.items() for i in range(len(parts))
]
