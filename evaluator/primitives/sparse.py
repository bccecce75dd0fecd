"""Sparse tensors, as records of their dense parts."""

from typing import Any

from ..abstract import Abstract, AbstractSparse, AbstractTensor
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..values import Sparse, kind_name
from .definition import PrimitiveDef, WhiteListed

_PARTS = {
    "RowTensor": ("Indices", "Values", "DenseShape"),
    "SparseTensor": ("Indices", "Values", "DenseShape"),
    "COOTensor": ("Indices", "Values", "DenseShape"),
    "CSRTensor": ("Indptr", "Indices", "Values", "DenseShape"),
}


def _maker(kind: str, white_listed: WhiteListed = False) -> PrimitiveDef:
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

    return PrimitiveDef(
        f"Make{kind}", make, infer=infer, prim_func=False, white_listed=white_listed
    )


def _getter(kind: str, part: str, white_listed: WhiteListed = False) -> PrimitiveDef:
    index = _PARTS[kind].index(part)

    def get(x: Any) -> Any:
        if not isinstance(x, Sparse) or x.kind != kind:
            raise PrimitiveError(f"expected a {kind}, not {kind_name(x)}")
        return x.parts[index]

    def infer(x: Abstract) -> Abstract:
        if (x := expect(x, AbstractSparse)).kind != kind:
            raise PrimitiveError(f"expected a {kind}, not {x}")
        return x.elements[index]

    return PrimitiveDef(
        f"{kind}Get{part}", get, infer=infer, prim_func=False, white_listed=white_listed
    )


make_row_tensor = _maker("RowTensor", white_listed=True)
row_tensor_get_indices = _getter("RowTensor", "Indices", white_listed=True)
row_tensor_get_values = _getter("RowTensor", "Values", white_listed=True)
row_tensor_get_dense_shape = _getter("RowTensor", "DenseShape", white_listed=True)

make_sparse_tensor = _maker("SparseTensor", white_listed=True)
sparse_tensor_get_indices = _getter("SparseTensor", "Indices", white_listed=True)
sparse_tensor_get_values = _getter("SparseTensor", "Values", white_listed=True)
sparse_tensor_get_dense_shape = _getter("SparseTensor", "DenseShape", white_listed=True)

make_coo_tensor = _maker("COOTensor")
coo_tensor_get_indices = _getter("COOTensor", "Indices")
coo_tensor_get_values = _getter("COOTensor", "Values")
coo_tensor_get_dense_shape = _getter("COOTensor", "DenseShape")

make_csr_tensor = _maker("CSRTensor", white_listed=True)
csr_tensor_get_indptr = _getter("CSRTensor", "Indptr", white_listed=True)
csr_tensor_get_indices = _getter("CSRTensor", "Indices", white_listed=True)
csr_tensor_get_values = _getter("CSRTensor", "Values", white_listed=True)
csr_tensor_get_dense_shape = _getter("CSRTensor", "DenseShape", white_listed=True)
