"""How a primitive's operands and attributes reach its kernel, rule and patterns."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from ...dialect.primitive import PrimitiveAttr
from ..errors import PrimitiveError, UnsupportedOptionError
from ..values import from_attribute
from .options import Codec, codec_of

REQUIRED: Any = inspect.Parameter.empty
"""The default of a parameter that has none."""

SUPPLIED = ("primitive", "stream", "random")
"""Keyword-only parameters that the caller fills: the primitive, Print's stream, and
the run's generator of random numbers, which is None where nothing may be drawn."""

AttributeNames: TypeAlias = Mapping[str, str | tuple[str, ...]]

_Kind = inspect.Parameter


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    default: Any
    is_option: bool
    """Whether a rule gets its Python value, and not its abstract value."""
    attributes: tuple[str, ...]
    """The attributes that may hold it where it is not an operand, the usual first."""
    codec: Codec | None

    def value_in(self, primitive: PrimitiveAttr) -> Any:
        """Its attribute's value, else its default."""
        attrs = primitive.attrs
        for key in self.attributes:
            if key in attrs:
                value = from_attribute(attrs[key])
                if value is not None or self.codec is None or self.codec.optional:
                    return value
        return self.default

    def decode(self, value: Any, others: Mapping[str, Any]) -> Any:
        """`others` are the values of the other options, not yet decoded."""
        if (codec := self.codec) is None or (value is None and codec.optional):
            return value
        try:
            if not codec.reads:
                return codec.decode(value)
            return codec.decode(value, *map(others.get, codec.reads))
        except PrimitiveError as error:
            raise type(error)(f"{self.name}: {error}") from None

    def encode(self, value: Any, *, prim_func: bool) -> object:
        if self.codec is None or value is None:
            return value
        return (self.codec.encode if prim_func else self.codec.encode_plain)(value)


@dataclass(frozen=True)
class Signature:
    positional: tuple[Parameter, ...]
    """What operands fill, in order."""
    variadic: bool
    keywords: tuple[Parameter, ...]
    """What only attributes fill."""
    supplied: tuple[str, ...]
    fixed: Mapping[str, object]
    """Attributes that may have one value only."""

    @staticmethod
    def of(
        function: Callable[..., Any],
        attributes: AttributeNames,
        fixed: Mapping[str, object] | None = None,
        inherited: Sequence[Parameter] = (),
    ) -> Signature:
        """Reads `def kernel(data, /, option=default, *, attribute=default)`.

        Without a `/`, the options start at the first parameter with a default.
        """
        declared = _declared(function)
        kinds = {item.kind for item in declared}
        # A user's `int` or `float` is a hint to a type checker, and converts nothing.
        is_built_in = str(getattr(function, "__module__", "")).startswith("xdsl_anf.")

        def parameter(item: inspect.Parameter, is_option: bool) -> Parameter:
            keys = attributes.get(item.name, ())
            keys = (keys, item.name) if isinstance(keys, str) else keys or (item.name,)
            codec = codec_of(item.annotation, plain=is_option and is_built_in)
            return Parameter(item.name, item.default, is_option, keys, codec)

        positional: list[Parameter] = []
        keywords = list(inherited)
        supplied: list[str] = []
        for item in declared:
            if item.kind is _Kind.POSITIONAL_ONLY:
                positional.append(parameter(item, False))
            elif item.kind is _Kind.POSITIONAL_OR_KEYWORD:
                has_slash = _Kind.POSITIONAL_ONLY in kinds
                is_option = has_slash or item.default is not REQUIRED
                positional.append(parameter(item, is_option))
            elif item.kind is _Kind.KEYWORD_ONLY and item.name in SUPPLIED:
                supplied.append(item.name)
            elif item.kind is _Kind.KEYWORD_ONLY:
                keywords.append(parameter(item, True))
        variadic = _Kind.VAR_POSITIONAL in kinds
        return Signature(
            tuple(positional), variadic, tuple(keywords), tuple(supplied), fixed or {}
        )

    @cached_property
    def coded(self) -> list[tuple[int, Parameter]]:
        """The positional parameters that are decoded, with their positions."""
        return [(i, p) for i, p in enumerate(self.positional) if p.codec is not None]

    @cached_property
    def is_linked(self) -> bool:
        """Whether decoding one parameter reads another."""
        return any(p.codec is not None and p.codec.reads for p in self.parameters)

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.positional + self.keywords

    @cached_property
    def required(self) -> int:
        """How many positional parameters have no default."""
        return sum(item.default is REQUIRED for item in self.positional)

    def bind(self, primitive: PrimitiveAttr, count: int) -> dict[str, Any]:
        """The parameters that `count` operands leave, by name and not yet decoded."""
        if count == len(self.positional) and not self.keywords:
            return {}
        values = {p.name: p.value_in(primitive) for p in self.positional[count:]}
        too_many = count > len(self.positional) and not self.variadic
        if too_many or any(value is REQUIRED for value in values.values()):
            raise PrimitiveError(f"it takes {self._arity()}, but is given {count}")
        for item in self.keywords:
            if (value := item.value_in(primitive)) is REQUIRED:
                raise PrimitiveError(f"it needs the attribute {item.attributes[0]}")
            values[item.name] = value
        return values

    def decode(
        self, primitive: PrimitiveAttr, values: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Decodes the parameters in `values`.

        Raises `UnsupportedOptionError` for what the definition cannot honour.
        """
        for key, only in self.fixed.items():
            if (given := primitive.get_attr(key)) not in (None, only):
                raise UnsupportedOptionError(
                    f"{key}: only {only!r} is supported, not {given!r}"
                )
        decoded = dict(values)
        for item in self.parameters:
            if item.codec is not None and item.name in values:
                others = {
                    key: values[key] if key in values else primitive.get_attr(key)
                    for key in item.codec.reads
                }
                decoded[item.name] = item.decode(values[item.name], others)
        return decoded

    def _arity(self) -> str:
        least, most = self.required, len(self.positional)
        count = f"{least} to {most}" if least < most else str(most)
        count = f"at least {least}" if self.variadic else count
        names = ", ".join(item.name for item in self.positional)
        noun = "operand" if count == "1" else "operands"
        return f"{count} {noun} ({names})" if names else f"{count} {noun}"


def _declared(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        signature = inspect.signature(function, eval_str=True)
    except (NameError, AttributeError, TypeError, SyntaxError):
        # Annotations may name what exists only for a type checker.
        signature = inspect.signature(function)
    return list(signature.parameters.values())
