"""The constant that stands in a position that has to stay but is never read."""

from xdsl.dialects.builtin import AnyFloat, IndexType, IntegerAttr, IntegerType
from xdsl.ir import Attribute
from xdsl.utils.hints import isa

from ... import dialect as anf
from ...dialect.conversion import scalar_attr
from ...dialect.dtypes import DTYPE_BY_TYPE
from ...dialect.types import (
    ELLIPSIS_TYPE,
    NONE_TYPE,
    as_tensor,
    element_types,
    shape_of,
)
from ...dialect.values import ELLIPSIS

_BY_TYPE: dict[type[Attribute], Attribute] = {
    type(anf.UNKNOWN): anf.to_attribute(0),
    type(anf.FUNC): anf.PrimitiveAttr("identity"),
    type(anf.STRING): anf.StrAttr(""),
    type(anf.UMONAD): anf.U,
    type(anf.IOMONAD): anf.IO,
    type(NONE_TYPE): anf.NONE,
    type(ELLIPSIS_TYPE): ELLIPSIS,
}


class Placeholders:
    """Makes each type's placeholder once, so a type that shares parts stays small."""

    def __init__(self) -> None:
        self._made: dict[int, tuple[Attribute, Attribute | None]] = {}

    def of(self, type: Attribute) -> Attribute | None:
        """Zeros of `type`; None for a Ref, an environment or an unknown size."""
        if (made := self._made.get(id(type))) is None:
            made = self._made[id(type)] = type, self._make(type)
        return made[1]

    def _make(self, of: Attribute) -> Attribute | None:
        if (simple := _BY_TYPE.get(type(of))) is not None:
            return simple
        if isinstance(of, IndexType):
            return IntegerAttr(0, of)
        if (tensor := as_tensor(of)) is not None:
            dtype, shape = DTYPE_BY_TYPE.get(tensor.element_type), shape_of(tensor)
            if dtype is None or shape is None or -1 in shape:
                return None
            return anf.TensorAttr(of, bytes(dtype.numpy.itemsize))
        if (types := element_types(of)) is not None:
            elements = [e for t in types if (e := self.of(t)) is not None]
            sequence = anf.ListAttr if isinstance(of, anf.ListType) else anf.TupleAttr
            return sequence(elements) if len(elements) == len(types) else None
        return scalar_attr(0, of) if isa(of, IntegerType | AnyFloat) else None
