"""The values that a constant or a primitive's attribute can hold.

Beside those defined here: builtin integers and floats, strings, tuples, lists, tensors,
primitives, any type, and a symbol reference for a graph inside a constant.
"""

from __future__ import annotations

from xdsl.dialects.builtin import BoolAttr
from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition

from .literals import Record, StrAttr, Text, TupleAttr


@irdl_attr_definition
class NoneValueAttr(ParametrizedAttribute):
    """Python's `None`."""

    name = "anf.none"


@irdl_attr_definition
class EllipsisAttr(ParametrizedAttribute):
    name = "anf.ellipsis"


@irdl_attr_definition
class UMonadAttr(ParametrizedAttribute):
    """The state of memory before any effect."""

    name = "anf.u"


@irdl_attr_definition
class IOMonadAttr(ParametrizedAttribute):
    """The state of input and output before any effect."""

    name = "anf.io"


NONE = NoneValueAttr()
ELLIPSIS = EllipsisAttr()
U = UMonadAttr()
IO = IOMonadAttr()


@irdl_attr_definition
class DictAttr(Record):
    name = "anf.dict"

    keys: TupleAttr
    values: TupleAttr


@irdl_attr_definition
class SliceAttr(Record):
    name = "anf.slice"

    start: Attribute
    stop: Attribute
    step: Attribute


@irdl_attr_definition
class KeywordAttr(Record):
    """A keyword argument."""

    name = "anf.keyword"

    key: StrAttr
    value: Attribute


@irdl_attr_definition
class ProblemAttr(Text):
    """MindSpore's stand-in for a value: `DeadNode` or `PolyNode`."""

    name = "anf.problem"


@irdl_attr_definition
class NamespaceAttr(Record):
    """A Python namespace: its kind (`Ast`, `Entry`) and, if printed, which one."""

    name = "anf.namespace"

    kind: StrAttr
    detail: StrAttr


@irdl_attr_definition
class SymbolAttr(Text):
    """A name still to be resolved in a namespace."""

    name = "anf.symbol"


@irdl_attr_definition
class PythonObjectAttr(Record):
    """A Python object: its wrapper (`ClassType`, `InterpretedObject`) and its text."""

    name = "anf.python_object"

    kind: StrAttr
    detail: StrAttr


@irdl_attr_definition
class SymbolicKeyAttr(Text):
    """The key of a weight's gradient, by what the dump calls the weight.

    Different keys may print alike, so two of them are never known to be equal.
    """

    name = "anf.symbolic_key"


@irdl_attr_definition
class RefKeyAttr(Text):
    name = "anf.ref_key"


@irdl_attr_definition
class MetaGraphAttr(Record):
    """A generator of graphs that has not been expanded.

    `kind` is its class, such as `HyperMap`. `details` holds what that class prints:
    `signatures`, `fn_leaf`, or `get_all`, `get_by_list` and `sens_param`.
    """

    name = "anf.meta_graph"

    kind: StrAttr
    label: StrAttr
    details: DictAttr


@irdl_attr_definition
class AbsentAttr(Text):
    """A value of a graph that an unclosed dump does not hold. It equals nothing."""

    name = "anf.absent"


@irdl_attr_definition
class OpaqueAttr(Text):
    """A value of unknown form, as the dump spelled it."""

    name = "anf.opaque"


@irdl_attr_definition
class CallTargetAttr(Record):
    """A graph that MindSpore says a call may reach, and whether through a partial."""

    name = "anf.target"

    graph_name: StrAttr
    partial: BoolAttr
