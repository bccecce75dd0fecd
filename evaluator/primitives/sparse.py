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

    return PrimitiveDef(f"Make{kind}", make, infer=infer, prim_func=False)


def _getter(kind: str, part: str) -> PrimitiveDef:
    index = _PARTS[kind].index(part)

    def get(x: Any) -> Any:
        if not isinstance(x, Sparse) or x.kind != kind:
            raise PrimitiveError(f"expected a {kind}, not {kind_name(x)}")
        return x.parts[index]

    def infer(x: Abstract) -> Abstract:
        if (x := expect(x, AbstractSparse)).kind != kind:
            raise PrimitiveError(f"expected a {kind}, not {x}")
        return x.elements[index]

    return PrimitiveDef(f"{kind}Get{part}", get, infer=infer, prim_func=False)


make_row_tensor = _maker("RowTensor")
row_tensor_get_indices = _getter("RowTensor", "Indices")
row_tensor_get_values = _getter("RowTensor", "Values")
row_tensor_get_dense_shape = _getter("RowTensor", "DenseShape")

make_sparse_tensor = _maker("SparseTensor")
sparse_tensor_get_indices = _getter("SparseTensor", "Indices")
sparse_tensor_get_values = _getter("SparseTensor", "Values")
sparse_tensor_get_dense_shape = _getter("SparseTensor", "DenseShape")

make_coo_tensor = _maker("COOTensor")
coo_tensor_get_indices = _getter("COOTensor", "Indices")
coo_tensor_get_values = _getter("COOTensor", "Values")
coo_tensor_get_dense_shape = _getter("COOTensor", "DenseShape")

make_csr_tensor = _maker("CSRTensor")
csr_tensor_get_indptr = _getter("CSRTensor", "Indptr")
csr_tensor_get_indices = _getter("CSRTensor", "Indices")
csr_tensor_get_values = _getter("CSRTensor", "Values")
csr_tensor_get_dense_shape = _getter("CSRTensor", "DenseShape")
