"""The Primitive: the name and attributes of a built-in operator."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from enum import IntEnum, StrEnum
from types import MappingProxyType
from typing import Any

from xdsl.ir import Attribute, ParametrizedAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer

from .conversion import to_attribute, to_python
from .literals import StrAttr, parse_value, print_value
from .text import encode, parse_optional_text, parse_text, print_text
from .values import DictAttr


class PrimType(IntEnum):
    """Who infers a primitive's type, in MindSpore 1.x."""

    UNKNOWN = 0
    BUILT_IN = 1
    PYTHON_INFER = 2
    USER_CUSTOM = 3
    PYTHON_CHECK = 4


class Version(StrEnum):
    """The generations of MindSpore, which differ in scalar arithmetic."""

    V1 = "1.x"
    V2 = "2.x"


SIGNATURE_PREFIXES = ("S-Prim-", "S_Prim_")
"""What starts the name of a signature wrapper, in 1.x and in 2.x."""


def wrapped_name(name: str) -> str:
    """The name of what a signature wrapper wraps. Any other name is unchanged."""
    for prefix in SIGNATURE_PREFIXES:
        name = name.removeprefix(prefix)
    return name


_OPTIONS: dict[str, tuple[Any, type | tuple[type, ...]]] = {
    # name: (default, the Python types that it may have)
    "kind": ("Primitive", str),
    "prim_type": (1, (int, type(None))),
    "instance_name": ("", str),
    "is_base": (False, bool),
    "has_signature": (False, bool),
    "is_const": (False, bool),
    "const_input_indexes": ((), tuple),
    "inner": (None, Attribute),
    "version": (None, (str, type(None))),
}
_DEFAULTS = {key: default for key, (default, _) in _OPTIONS.items()}


@irdl_attr_definition
class PrimitiveAttr(ParametrizedAttribute):
    """An immutable primitive: `"ReduceSum" <prim_type = 2> [keep_dims = false]`.

    Attributes keep the order given. The keyword `options` are the properties below,
    from `kind` to `version`. `==` compares everything, order included; MindSpore's two
    equalities are `same_name` and `total_equal`.
    """

    name = "anf.primitive"

    label: StrAttr
    options: DictAttr
    entries: DictAttr

    def __init__(
        self, name: str, attrs: Mapping[str, object] | None = None, **options: object
    ) -> None:
        if unknown := options.keys() - _OPTIONS.keys():
            raise TypeError(f"a primitive has no option {min(unknown)}")
        changed: dict[str, object] = {}
        for key, (default, types) in _OPTIONS.items():
            if (value := options.get(key, default)) != default:
                if not isinstance(value, types):
                    raise TypeError(f"a primitive's {key} cannot be {value}")
                changed[key] = str(value) if key == "version" else value
        super().__init__(
            StrAttr(name), to_attribute(changed), to_attribute(dict(attrs or {}))
        )

    def __post_init__(self) -> None:
        super().__post_init__()
        keys, values = to_python(self.entries.keys), self.entries.values
        vars(self).update(
            attrs=dict(zip(keys, values, strict=False)),
            all_options=_DEFAULTS | to_python(self.options),
        )

    @property
    def prim_name(self) -> str:
        return self.label.data

    @property
    def attrs(self) -> Mapping[str, Attribute]:
        return MappingProxyType(vars(self)["attrs"])

    @property
    def _options(self) -> dict[str, Any]:
        return vars(self)["all_options"]

    @property
    def kind(self) -> str:
        """MindSpore's class for it.

        `Primitive`, `PrimitivePy`, `DoSignaturePrimitive`, `UnpackGraphPrimitive`, or
        `PrimFunc` for what 2.x prints as `PrimFunc_Add`.
        """
        return self._options["kind"]

    @property
    def prim_type(self) -> int | None:
        """A `PrimType`, or None if it comes from a format that gives none."""
        return self._options["prim_type"]

    @property
    def instance_name(self) -> str:
        return self._options["instance_name"]

    @property
    def is_base(self) -> bool:
        return self._options["is_base"]

    @property
    def has_signature(self) -> bool:
        return self._options["has_signature"]

    @property
    def is_const(self) -> bool:
        """Whether it is always folded away."""
        return self._options["is_const"]

    @property
    def const_input_indexes(self) -> tuple[int, ...]:
        return self._options["const_input_indexes"]

    @property
    def inner(self) -> Attribute | None:
        """The function that a DoSignature primitive wraps, if it is known."""
        return self._options["inner"]

    @property
    def version(self) -> Version:
        """Whose meaning it has. `in_version` gives it that of its module.

        Outside a module that records one, a `prim_type` stands for 1.x.
        """
        if (given := self._options["version"]) is not None:
            return Version(given)
        return Version.V2 if self.prim_type is None or self.is_operator else Version.V1

    @property
    def is_operator(self) -> bool:
        """Whether it is a `PrimFunc`, the class that 2.3 began to move primitives to.

        These take their options as operands, promote dtypes, and are 2.x in any module.
        """
        return self.kind == "PrimFunc"

    @property
    def has_python_evaluator(self) -> bool:
        return self.prim_type in (PrimType.PYTHON_INFER, PrimType.USER_CUSTOM)

    def is_plain(self, name: str) -> bool:
        """Whether this is `PrimitiveAttr(name)`, with no attribute and no option."""
        return self.prim_name == name and not (self.options.keys or self.entries.keys)

    def has_attr(self, key: str) -> bool:
        return key in self.attrs

    def get_attr(self, key: str, default: Any = None) -> Any:
        """An attribute as a Python value; `attrs` holds them as attributes."""
        value = self.attrs.get(key)
        return default if value is None else to_python(value)

    def add_attr(self, key: str, value: object) -> PrimitiveAttr:
        return self.set_attrs({key: value})

    def set_attrs(self, attrs: Mapping[str, object]) -> PrimitiveAttr:
        """A copy with `attrs` merged into its own."""
        return PrimitiveAttr(self.prim_name, {**self.attrs, **attrs}, **self._options)

    def del_attr(self, key: str) -> PrimitiveAttr:
        kept = {k: value for k, value in self.attrs.items() if k != key}
        return PrimitiveAttr(self.prim_name, kept, **self._options)

    def with_options(self, **options: object) -> PrimitiveAttr:
        return PrimitiveAttr(self.prim_name, self.attrs, **(self._options | options))

    def attrs_text(self) -> str:
        """`[k=v, k=v]`, or nothing if there are no attributes."""
        pairs = ", ".join(f"{key}={self.get_attr(key)}" for key in self.attrs)
        return f"[{pairs}]" if pairs else ""

    def same_name(self, other: PrimitiveAttr) -> bool:
        return self.prim_name == other.prim_name

    def total_equal(self, other: PrimitiveAttr) -> bool:
        """Whether the names and the attributes, in any order, are equal."""
        return self.same_name(other) and self.attrs == other.attrs

    @classmethod
    def parse_parameters(cls, parser: AttrParser) -> Sequence[Attribute]:
        with parser.in_angle_brackets():
            return cls.parse_details(parser, parse_text(parser)).parameters

    def print_parameters(self, printer: Printer) -> None:
        with printer.in_angle_brackets():
            print_text(printer, self.prim_name)
            self.print_details(printer)

    @staticmethod
    def parse_details(parser: AttrParser, name: str) -> PrimitiveAttr:
        """Reads what follows the name: `<options> [attributes]`, both optional."""
        start = parser.pos
        options = _parse_entries(parser, parser.Delimiter.ANGLE)
        attrs = _parse_entries(parser, parser.Delimiter.SQUARE)
        try:
            return PrimitiveAttr(
                name, attrs, **{key: to_python(v) for key, v in options.items()}
            )
        except TypeError as error:
            parser.raise_error(str(error), start)

    def print_details(self, printer: Printer) -> None:
        _print_entries(printer, self.options, " <", ">")
        _print_entries(printer, self.entries, " [", "]")


def _parse_entries(
    parser: AttrParser, delimiter: AttrParser.Delimiter
) -> dict[str, Attribute]:
    def entry() -> tuple[str, Attribute]:
        key = parse_optional_text(parser)
        key = parser.parse_identifier() if key is None else key
        parser.parse_punctuation("=")
        return key, parse_value(parser)

    return dict(parser.parse_optional_comma_separated_list(delimiter, entry) or ())


def _print_entries(printer: Printer, entries: DictAttr, start: str, end: str) -> None:
    def entry(pair: tuple[Attribute, Attribute]) -> None:
        printer.print_identifier_or_string_literal(encode(to_python(pair[0])))
        printer.print_string(" = ")
        print_value(printer, pair[1])

    if entries.keys:
        with printer.delimited(start, end):
            printer.print_list(zip(entries.keys, entries.values, strict=True), entry)
