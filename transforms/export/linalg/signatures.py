"""The types by which values pass between functions and regions."""

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    FunctionType,
    IndexType,
    IntegerType,
    TensorType,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.utils.hints import isa
from xdsl.utils.type import get_element_type_or_self

from ....dialect.labels import type_text
from ....dialect.types import flattened_types
from ....evaluator.abstract import AbstractScalar, AbstractTensor
from ....evaluator.abstract.abstraction import from_type
from ....evaluator.errors import PrimitiveError
from ....evaluator.values import DType
from ...lowering.func import source_signature
from ..structure import Function
from .emitter import Emitter
from .scalars import element_type
from .tensors import Value, as_tensor, value_of


def _described(type: Attribute) -> tuple[DType, Sequence[int] | None]:
    """The dtype and the shape of an ANF type. A scalar has None for a shape."""
    known = from_type(type)
    if isinstance(known, AbstractScalar):
        return known.dtype, None
    if not isinstance(known, AbstractTensor):
        raise PrimitiveError(f"{type_text(type)} is no tensor and no number")
    if known.shape is None:
        raise PrimitiveError(f"the rank of {type_text(type)} is not known")
    return known.dtype, known.shape


def converted_type(type: Attribute, *, public: bool = False) -> Attribute:
    """A tensor of rank 0 becomes a scalar, unless a public function has it."""
    dtype, shape = _described(type)
    if shape is None or not (shape or public):
        return element_type(dtype)
    return TensorType(
        element_type(dtype), [DYNAMIC_INDEX if n < 0 else n for n in shape]
    )


def signature_of(function: Function) -> FunctionType:
    """The types that it takes and gives: its source's, if it was lowered from MLIR."""
    own, source = function.op.function_type, source_signature(function.graph)
    public = function.op.sym_visibility is None
    inputs, outputs = (
        [converted_type(type, public=public) for type in types]
        for types in (own.inputs, own.outputs)
    )
    if source is not None:
        inputs = _restored(inputs, source.inputs.data)
        outputs = _restored(outputs, source.outputs.data)
    return FunctionType.from_lists(inputs, outputs)


def _restored(types: list[Attribute], source: Sequence[Attribute]) -> list[Attribute]:
    """A type of another dialect, such as a token, stays what it was lowered to."""
    parts = [part for type in source for part in flattened_types(type)]
    if len(parts) != len(types):
        return types
    return [
        old if isinstance(old, TensorType | IntegerType | IndexType | AnyFloat) else new
        for old, new in zip(parts, types, strict=True)
    ]


def received(e: Emitter, ssa: SSAValue, type: Attribute) -> Value:
    """What an argument or a result holds, whose ANF type was `type`."""
    dtype, _ = _described(type)
    return value_of(e, _with_element(e, ssa, element_type(dtype)), dtype)


def passed(x: Value, type: Attribute) -> SSAValue:
    """`x` as an operand that must have `type`."""
    if not isa(type, TensorType):
        return _with_element(x.e, x.ssa, type)
    ssa = _with_element(x.e, as_tensor(x), type.element_type)
    return ssa if ssa.type == type else x.e.pure("tensor.cast", [ssa], type)


def _with_element(e: Emitter, ssa: SSAValue, wanted: Attribute) -> SSAValue:
    """Between a signless integer and an `index`, or an integer that has a sign."""
    if (own := get_element_type_or_self(ssa.type)) == wanted:
        return ssa
    is_index = IndexType() in (own, wanted)
    if isa(ssa.type, TensorType):
        name = "arith.index_cast" if is_index else "tensor.bitcast"
        return e.pure(name, [ssa], TensorType(wanted, ssa.type.get_shape()))
    if is_index:
        return e.pure("arith.index_cast", [ssa], wanted)
    boxed = e.pure("tensor.from_elements", [ssa], TensorType(own, []))
    return e.pure("tensor.extract", [_with_element(e, boxed, wanted)], wanted)
