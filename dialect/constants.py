"""What can be told from a constant's value alone."""

from collections.abc import Callable, Iterator

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, SymbolRefAttr
from xdsl.ir import Attribute, TypeAttribute

from . import types, values
from .literals import ListAttr, SequenceAttr, StrAttr, TupleAttr
from .primitive import PrimitiveAttr
from .tensors import TensorAttr

_TYPE_BY_KIND: dict[type[Attribute], Attribute] = {
    StrAttr: types.STRING,
    PrimitiveAttr: types.FUNC,
    SymbolRefAttr: types.FUNC,
    values.MetaGraphAttr: types.FUNC,
    values.NoneValueAttr: types.NONE_TYPE,
    values.EllipsisAttr: types.ELLIPSIS_TYPE,
    values.UMonadAttr: types.UMONAD,
    values.IOMonadAttr: types.IOMONAD,
    values.ProblemAttr: types.PROBLEM,
    values.NamespaceAttr: types.EXTERNAL,
    values.SymbolAttr: types.EXTERNAL,
    values.PythonObjectAttr: types.EXTERNAL,
    values.SymbolicKeyAttr: types.SYMBOLIC_KEY,
    values.RefKeyAttr: types.REF_KEY,
}

_LOSSY = (
    values.AbsentAttr,
    values.OpaqueAttr,
    values.SymbolicKeyAttr,
    values.PythonObjectAttr,
    values.NamespaceAttr,
    values.MetaGraphAttr,
)


def type_of(value: Attribute) -> Attribute:
    """The type that a constant has unless it is given another."""
    match value:
        case TypeAttribute():
            return types.TYPE_TYPE
        case IntegerAttr() | FloatAttr():
            return value.get_type()
        case TensorAttr():
            return value.type
        case SequenceAttr():
            is_list = isinstance(value, ListAttr)
            return types.sequence_type(map(type_of, value), is_list)
        case values.DictAttr():
            return types.DictType(value.keys, TupleAttr(map(type_of, value.values)))
        case values.SliceAttr():
            return types.SliceType(*map(type_of, value.parameters))
        case values.KeywordAttr():
            return types.KeywordType(value.key, type_of(value.value))
        case _:
            return _TYPE_BY_KIND.get(type(value), types.UNKNOWN)


def leaves(value: Attribute) -> Iterator[Attribute]:
    """The values inside tuples, lists, dictionaries and keywords, or `value` itself."""
    stack = [value]
    while stack:
        match item := stack.pop():
            case SequenceAttr():
                stack.extend(reversed(item.data))
            case values.DictAttr():
                stack.append(item.values)
            case values.KeywordAttr():
                stack.append(item.value)
            case _:
                yield item


def map_leaves(value: Attribute, change: Callable[[Attribute], Attribute]) -> Attribute:
    """`value` with each of its `leaves` changed, in their order."""
    match value:
        case TupleAttr() | ListAttr():
            return type(value)(map_leaves(item, change) for item in value)
        case values.DictAttr():
            items = (map_leaves(item, change) for item in value.values)
            return values.DictAttr(value.keys, TupleAttr(items))
        case values.KeywordAttr():
            return values.KeywordAttr(value.key, map_leaves(value.value, change))
        case _:
            return change(value)


def graphs_in(value: Attribute) -> tuple[str, ...]:
    """The symbols of the graphs inside a constant."""
    return tuple(
        leaf.root_reference.data
        for leaf in leaves(value)
        if isinstance(leaf, SymbolRefAttr)
    )


def is_exact(value: Attribute) -> bool:
    """Whether two constants that hold `value` are surely the same thing.

    They are not if the dump left out what tells them apart, such as a tensor's data.
    """
    return not any(
        isinstance(leaf, _LOSSY) or (isinstance(leaf, TensorAttr) and leaf.data is None)
        for leaf in leaves(value)
    )
