"""The types that xDSL's builtin ones do not cover.

Scalars, tensors, tuples and `none` are builtin. A tensor of unknown rank, or one whose
shape a dump left out, is an unranked tensor.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    BoolAttr,
    NoneType,
    TensorType,
    TupleType,
    UnrankedTensorType,
    f64,
)
from xdsl.ir import Attribute, ParametrizedAttribute, TypeAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from .literals import Record, StrAttr, Text, TupleAttr, print_values
from .text import parse_optional_text, print_text


@irdl_attr_definition
class UnknownType(ParametrizedAttribute, TypeAttribute):
    """Not inferred. Any value may have this type."""

    name = "anf.unknown"


@irdl_attr_definition
class FuncType(ParametrizedAttribute, TypeAttribute):
    """A graph, partial or primitive. MindSpore gives it no signature."""

    name = "anf.func"


@irdl_attr_definition
class StringType(ParametrizedAttribute, TypeAttribute):
    name = "anf.string"


@irdl_attr_definition
class EllipsisType(ParametrizedAttribute, TypeAttribute):
    name = "anf.ellipsis"


@irdl_attr_definition
class TypeType(ParametrizedAttribute, TypeAttribute):
    """The type of a type used as a value."""

    name = "anf.type"


@irdl_attr_definition
class EnvType(ParametrizedAttribute, TypeAttribute):
    """A map from weights to their gradients."""

    name = "anf.env"


@irdl_attr_definition
class SymbolicKeyType(ParametrizedAttribute, TypeAttribute):
    """A key into an environment."""

    name = "anf.symbolic_key"


@irdl_attr_definition
class RefKeyType(ParametrizedAttribute, TypeAttribute):
    name = "anf.ref_key"


@irdl_attr_definition
class UMonadType(ParametrizedAttribute, TypeAttribute):
    """The token that orders reads and writes of memory."""

    name = "anf.umonad"


@irdl_attr_definition
class IOMonadType(ParametrizedAttribute, TypeAttribute):
    """The token that orders input and output."""

    name = "anf.iomonad"


@irdl_attr_definition
class ExternalType(ParametrizedAttribute, TypeAttribute):
    """A Python object."""

    name = "anf.external"


@irdl_attr_definition
class ProblemType(ParametrizedAttribute, TypeAttribute):
    """The type of a dead or polymorphic node's stand-in."""

    name = "anf.problem"


@irdl_attr_definition
class UndeterminedType(ParametrizedAttribute, TypeAttribute):
    """Inferred, but not decided yet."""

    name = "anf.undetermined"


UNKNOWN = UnknownType()
FUNC = FuncType()
STRING = StringType()
ELLIPSIS_TYPE = EllipsisType()
TYPE_TYPE = TypeType()
ENV = EnvType()
SYMBOLIC_KEY = SymbolicKeyType()
REF_KEY = RefKeyType()
UMONAD = UMonadType()
IOMONAD = IOMonadType()
EXTERNAL = ExternalType()
PROBLEM = ProblemType()
UNDETERMINED = UndeterminedType()
NONE_TYPE = NoneType()


@irdl_attr_definition
class RefType(ParametrizedAttribute, TypeAttribute):
    """A tensor that can be changed in place: `!anf.ref<tensor<3xf32>, "w", parameter>`.

    `parameter` marks a weight, and `inplace` a value that some node does change.
    """

    name = "anf.ref"

    tensor: Attribute
    key: StrAttr
    parameter: BoolAttr
    inplace: BoolAttr

    def __init__(
        self,
        tensor: Attribute,
        key: str = "",
        *,
        parameter: bool = False,
        inplace: bool = False,
    ) -> None:
        super().__init__(
            tensor,
            StrAttr(key),
            BoolAttr.from_bool(parameter),
            BoolAttr.from_bool(inplace),
        )

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        key = ""
        flags: dict[str, bool] = {}
        with parser.in_angle_brackets():
            tensor = parser.parse_type()
            while parser.parse_optional_punctuation(","):
                if (text := parse_optional_text(parser)) is not None:
                    key = text
                elif parser.parse_optional_keyword("parameter"):
                    flags["parameter"] = True
                else:
                    flags[parser.parse_keyword("inplace")] = True
        return cls(tensor, key, **flags).parameters

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            printer.print_attribute(self.tensor)
            if self.key.data:
                printer.print_string(", ")
                print_text(printer, self.key.data)
            if self.parameter:
                printer.print_string(", parameter")
            if self.inplace:
                printer.print_string(", inplace")


@irdl_attr_definition
class ListType(ParametrizedAttribute, TypeAttribute):
    """A list of known length. It behaves as a tuple does."""

    name = "anf.list"

    types: ArrayAttr[Attribute]

    def __init__(self, types: Iterable[Attribute]) -> None:
        super().__init__(ArrayAttr(types))

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        angle = parser.Delimiter.ANGLE
        return [ArrayAttr(parser.parse_comma_separated_list(angle, parser.parse_type))]

    def print_parameters(self, printer: Printer) -> None:
        print_values(printer, self.types, "<", ">")


@irdl_attr_definition
class DynamicSequenceType(Record, TypeAttribute):
    """A sequence of unknown length. `kind` is `Tuple` or `List`."""

    name = "anf.dynamic_sequence"

    kind: StrAttr
    element: Attribute


@irdl_attr_definition
class DictType(Record, TypeAttribute):
    """A dictionary: its keys, as values, and the type under each."""

    name = "anf.dict"

    keys: TupleAttr
    types: TupleAttr


@irdl_attr_definition
class KeywordType(Record, TypeAttribute):
    name = "anf.keyword"

    key: StrAttr
    value: Attribute


@irdl_attr_definition
class SliceType(Record, TypeAttribute):
    name = "anf.slice"

    start: Attribute
    stop: Attribute
    step: Attribute


@irdl_attr_definition
class RecordType(Record, TypeAttribute):
    """An instance of a dataclass: its class name, field names and field types."""

    name = "anf.record"

    tag: StrAttr
    keys: TupleAttr
    types: TupleAttr


@irdl_attr_definition
class SparseType(Record, TypeAttribute):
    """A sparse tensor. `kind` is `RowTensor`, `SparseTensor`, `CSRTensor` and so on."""

    name = "anf.sparse"

    kind: StrAttr
    tensor: Attribute


@irdl_attr_definition
class AnyType(Record, TypeAttribute):
    """What Python code returns. `kind` is `Any` or `Negligible`."""

    name = "anf.any"

    kind: StrAttr
    guess: Attribute


@irdl_attr_definition
class JTaggedType(Record, TypeAttribute):
    """A value marked for a differentiation that has not been expanded."""

    name = "anf.jtagged"

    element: Attribute


@irdl_attr_definition
class GenericType(Text, TypeAttribute):
    """A whole family of types, by name: `Tensor`, `Number`, `Tuple`, `Object`."""

    name = "anf.generic"


@irdl_attr_definition
class OpaqueType(Text, TypeAttribute):
    """A type of unknown form, as the dump spelled it."""

    name = "anf.opaque"


@irdl_attr_definition
class BoundsAttr(Record):
    """A tensor's encoding when its unknown sizes have bounds: two whole shapes."""

    name = "anf.bounds"

    minimum: TupleAttr
    maximum: TupleAttr


def tensor_type(element: Attribute, shape: Iterable[int] | None) -> TypeAttribute:
    """A tensor type from MindSpore's kind of shape: -1 is an unknown size."""
    if shape is None:
        return UnrankedTensorType(element)
    return TensorType(element, [DYNAMIC_INDEX if n < 0 else n for n in shape])


def without_ref(type: Attribute) -> Attribute:
    """The type of the tensor that a Ref holds, or any other type itself."""
    return type.tensor if isinstance(type, RefType) else type


def as_tensor(
    type: Attribute,
) -> TensorType[Attribute] | UnrankedTensorType[Attribute] | None:
    """`type` if it is a tensor type, else None. A Ref is not looked into."""
    if isinstance(type, TensorType | UnrankedTensorType):
        return cast(TensorType[Attribute] | UnrankedTensorType[Attribute], type)
    return None


def shape_of_type(
    tensor: TensorType[Attribute] | UnrankedTensorType[Attribute],
) -> tuple[int, ...] | None:
    """The inverse of `tensor_type`."""
    if isinstance(tensor, UnrankedTensorType):
        return None
    return tuple(max(n, -1) for n in tensor.get_shape())


def sequence_type(types: Iterable[Attribute], is_list: bool = False) -> TypeAttribute:
    if is_list:
        return ListType(types)
    return TupleType(ArrayAttr(cast(Iterable[TypeAttribute], types)))


def element_types(type: Attribute) -> tuple[Attribute, ...] | None:
    """The elements of a tuple or list type of known length, else None."""
    return type.types.data if isinstance(type, TupleType | ListType) else None


def flattened_types(type: Attribute) -> Iterator[Attribute]:
    """The types in a nest of tuples and lists, depth first."""
    pending = [type]
    while pending:
        type = pending.pop()
        if (elements := element_types(type)) is None:
            yield type
        else:
            pending += reversed(elements)


def holds_any(type: Attribute) -> bool:
    """Whether MindSpore 2.x left the type of a value, or of a part of it, to run time.

    A `.mindir` has no `Any`, and records its default: float64 of unknown rank.
    """
    if (elements := element_types(type)) is not None:
        return any(map(holds_any, elements))
    return isinstance(type, AnyType) or type == UnrankedTensorType(f64)


_MONAD_TYPES = frozenset((UMonadType, IOMonadType))


def is_monad(of: Attribute) -> bool:
    # Passes ask this of every value, and `isinstance` is slow on abstract classes.
    return type(of) in _MONAD_TYPES
