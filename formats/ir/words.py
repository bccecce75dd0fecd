"""The fixed words of the format."""

import re

from xdsl.ir import Attribute

from ...dialect import AnyType, FuncType, OpaqueType, UnknownType, types, values
from ...dialect.dtypes import DTYPE_BY_NAME

TYPE_NAMES: dict[Attribute, tuple[str, ...]] = {
    types.UNKNOWN: ("null",),
    types.FUNC: ("Func", "Function"),
    types.STRING: ("String",),
    types.NONE_TYPE: ("None", "kMetaTypeNone", "NoneType"),
    types.ELLIPSIS_TYPE: ("Ellipsis", "kMetaTypeEllipsis"),
    types.TYPE_TYPE: ("TypeType", "kMetaTypeTypeType"),
    types.ENV: ("Object:EnvType", "Object:kObjectTypeEnvType", "EnvType"),
    types.SYMBOLIC_KEY: ("Object:SymbolicKey", "Object:kObjectTypeSymbolicKeyType"),
    types.REF_KEY: ("Object:RefKey", "Object:kObjectTypeRefKey"),
    types.UMONAD: ("UMonad",),
    types.IOMONAD: ("IOMonad",),
    types.EXTERNAL: ("External", "kMetaTypeExternal"),
    types.PROBLEM: ("unknown",),
    types.UNDETERMINED: ("Undetermined",),
}
"""The types without parameters. The first name is that of 2.10."""

VALUE_NAMES: dict[Attribute, tuple[str, ...]] = {
    values.NONE: ("None",),
    values.ELLIPSIS: ("Ellipsis[Ellipsis]", "Ellipsis"),
    values.U: ("UMonad[U]", "U"),
    values.IO: ("IOMonad[IO]", "IO"),
    values.ProblemAttr("DeadNode"): ("ValueProblem[DeadNode]", "DeadNode"),
    values.ProblemAttr("PolyNode"): ("ValueProblem[PolyNode]", "PolyNode"),
}
"""The values without parameters: the name in 2.10, and the short one."""

VALUE_BY_NAME = {name: value for value, names in VALUE_NAMES.items() for name in names}

LEADING_FLAGS = ("indirect", "switch_input", "switch_layer_input")
"""A graph's flags that stand above `subgraph attr:`."""

PRIM_FUNC = "PrimFunc_"
PYTHON_KINDS = (
    "ClassType",
    "ClassObject",
    "InterpretedObject",
    "MsClassObject",
    "PyObjectWrapper",
    "Script",
)

NUMBER = re.compile(
    r"[-+]?(?:(?:[0-9]++(?:\.[0-9]*+)?|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|inf|nan)"
)
WORD = re.compile(r"[^\W\d][\w.\-]*+")

META_GRAPH = re.compile(
    r"(?P<kind>MultitypeFuncGraph|MetaFuncGraph|(?:Hyper)?Map(?:Py)?|UnpackCall|Tail"
    r"|GradOperation|VmapOperation|TaylorOperation|ZipOperation|TupleAdd|ListAdd"
    r"|TupleSlice|SequenceSliceGetItem|List(?:Append|Insert|Pop|Clear|Extend|Reverse)"
    r"|Make(?:Tuple|List|Dict)Gradient|DoSignatureMetaFuncGraph|StarredGetItem"
    r"|StarredUnpack(?:Merge)?|IterConverter|HasNext|Next|ForHalfUnrollLess)"
    r"(?:::|[-_])(?P<label>[^{}(),\n]*+)(?:\{(?P<details>.*)\})?",
    re.DOTALL,
)

ENTRY = "# IR entry: @"
RULE = "# " + "=" * 95
FAILURE_HEADING = "# The following shows the IR when the function graphs evaluation"

# What the format cannot say, the printer says in comments of its own.
DECLARED = "# Declared: @"
PUBLIC = "# Public: @"
ESCAPED = 'String["'
"""Opens a percent-encoded string, for one that could not be read back raw."""
MEANING = re.compile(r"Input ([0-9]{1,9}) is (one of )?\((.*)\)", re.DOTALL)
"""What a name stands for where it fits several values. The callee is input 0."""

_PLAIN = re.compile(r"""(?! )[^()\[\]{}"',:%$@\n\r]++(?<! )""")


def is_plain_string(text: str) -> bool:
    """Whether `text` is taken for a string even without its quotes."""
    return _PLAIN.fullmatch(text) is not None and not _is_literal(text)


def is_primitive_name(text: str) -> bool:
    """Whether `text`, as a callee, is taken for a primitive."""
    return not (
        WORD.fullmatch(text) is None
        or _is_literal(text)
        or text in VALUE_BY_NAME
        or text in (*PYTHON_KINDS, "Tensor", "SymInst")
        or META_GRAPH.fullmatch(text)
    )


def _is_literal(text: str) -> bool:
    return (
        text == "None"
        or text in DTYPE_BY_NAME
        or text in ("true", "false")
        or NUMBER.fullmatch(text) is not None
    )


def may_be_called(type: Attribute) -> bool:
    """A callee's type is not printed, but it is one of these."""
    return isinstance(type, FuncType | UnknownType | AnyType | OpaqueType) or (
        type in (types.EXTERNAL, types.PROBLEM)
    )
