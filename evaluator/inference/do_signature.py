"""What a signature wrapper such as `S-Prim-Add` stands for, given its operands."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...dialect.graph import GraphOp
from ...dialect.primitive import PrimitiveAttr, PrimType, Version, wrapped_name
from ..abstract import (
    Abstract,
    AbstractRef,
    AbstractScalar,
    AbstractTensor,
    is_monad,
    is_vague,
)
from ..abstract.abstraction import from_value
from ..errors import NotConstantError, PrimitiveError
from ..primitives.common.pointwise import Elementwise
from ..primitives.common.shapes import is_float_tensor
from ..primitives.definition import PrimitiveDef
from ..primitives.registry import is_white_listed, lookup
from ..primitives.signature import Signature
from ..promotion import Promotion, common_dtype, dtype_name
from ..values import DType

_PRECISIONS = {"fp16": np.dtype(np.float16), "fp32": np.dtype(np.float32)}


@dataclass(frozen=True)
class Argument:
    """One operand of the replacement node."""

    index: int | None
    """Which of the wrapper's operands it is, or None for a default."""
    abstract: Abstract
    """What it is after the casts."""
    casts: tuple[DType, ...] = ()

    def cast(self, dtype: DType) -> Argument:
        value = self.abstract
        if not isinstance(value, AbstractTensor):
            value = AbstractTensor(dtype, ())
        elif value.dtype == dtype:
            return self
        cast = AbstractTensor(dtype, value.shape, value.bounds)
        return replace(self, abstract=cast, casts=(*self.casts, dtype))


def precision_of(graph: GraphOp) -> DType | None:
    """The type that a graph computes in under mixed precision."""
    flags = graph.flag_values
    return next((t for key, t in _PRECISIONS.items() if flags.get(key)), None)


def wrapped_primitive(wrapper: PrimitiveAttr) -> PrimitiveAttr | None:
    """The known primitive inside a signature wrapper. It may hold a meta graph."""
    if wrapper.kind != "DoSignaturePrimitive":
        return None
    inner = wrapper.inner
    if inner is None:
        name = wrapped_name(wrapper.prim_name)
        inner = PrimitiveAttr(name, wrapper.attrs, prim_type=wrapper.prim_type)
    if not isinstance(inner, PrimitiveAttr):
        return None
    if (definition := lookup(inner.prim_name)) is None or definition.signature is None:
        return None
    if inner.prim_type == PrimType.BUILT_IN and not is_white_listed(inner.prim_name):
        # A dump does not print the inner primitive's kind; only Python can infer this.
        return inner.with_options(kind="PrimitivePy", prim_type=2)
    return inner


def expand_signature(
    primitive: PrimitiveAttr,
    operands: Sequence[Abstract],
    precision: DType | None = None,
) -> list[Argument]:
    """The operands that the wrapped `primitive` gets: checked, completed and cast.

    Raises `NotConstantError` if that depends on a type that is not known.
    """
    definition = lookup(primitive.prim_name)
    if definition is None or (signature := definition.signature) is None:
        raise NotConstantError
    arguments = [Argument(index, operand) for index, operand in enumerate(operands)]
    count = len(arguments)
    while count > definition.kept_operands and is_monad(operands[count - 1]):
        count -= 1
    arguments, monads = arguments[:count], arguments[count:]
    defaults = _defaults(signature, primitive, count)
    arguments += [Argument(None, from_value(default)) for default in defaults]
    for index in () if primitive.version is Version.V2 else definition.writes:
        if index < count and not isinstance(_known(operands[index]), AbstractRef):
            raise PrimitiveError(
                f"it writes operand {index}, which must be a Ref, not {operands[index]}"
            )
    if precision is not None and not definition.raw:
        written = (*definition.writes, *definition.may_write)
        for index, operand in enumerate(operands[:count]):
            is_ref = isinstance(_known(operand), AbstractRef)
            if is_ref and index not in written and is_float_tensor(operand):
                arguments[index] = arguments[index].cast(precision)
    names = [parameter.name for parameter in signature.positional[: len(arguments)]]
    for group in definition.same_dtype:
        indexes = [i for i, name in enumerate(names) if name in group]
        _unify(definition, arguments, indexes, primitive.version)
    return arguments + monads


def _known(value: Abstract) -> Abstract:
    if is_vague(value):
        raise NotConstantError
    return value


def _defaults(signature: Signature, primitive: PrimitiveAttr, count: int) -> list[Any]:
    """Those of the operands that are left out, up to one that an attribute holds."""
    values = signature.decode(primitive, signature.bind(primitive, count))
    names = primitive.get_attr("input_names")
    stop = len(signature.positional) if names is None else max(len(names), count)
    defaults: list[Any] = []
    for parameter in signature.positional[count:stop]:
        if any(map(primitive.has_attr, parameter.attributes)):
            break
        value = values[parameter.name]
        defaults.append(parameter.encode(value, prim_func=primitive.is_operator))
    return defaults


def _unify(
    definition: PrimitiveDef,
    arguments: list[Argument],
    group: list[int],
    version: Version,
) -> None:
    if len(group) < 2:
        return
    values = {index: _known(arguments[index].abstract) for index in group}
    tensors = {i: v.dtype for i, v in values.items() if isinstance(v, AbstractTensor)}
    scalars = {i: v.dtype for i, v in values.items() if isinstance(v, AbstractScalar)}
    if not tensors:
        return
    dtype = common_dtype(tensors.values(), scalars.values())
    if (
        version is Version.V2
        and isinstance(definition, Elementwise)
        and definition.promotion is Promotion.BY_RANK
    ):
        operands = [values[index] for index in tensors | scalars]
        dtype = definition.common_dtype(operands)
    for index, own in (tensors | scalars).items():
        if index in definition.writes and own != dtype:
            raise PrimitiveError(
                f"it writes operand {index}, which cannot be cast"
                f" from {dtype_name(own)} to {dtype_name(dtype)}"
            )
        arguments[index] = arguments[index].cast(dtype)
