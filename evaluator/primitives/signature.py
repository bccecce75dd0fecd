"""How a primitive's operands and attributes reach its kernel and its rule."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ...dialect.primitive import PrimitiveAttr
from ..errors import PrimitiveError
from ..values import from_attribute

REQUIRED: Any = inspect.Parameter.empty
"""The default of a parameter that has none."""

SUPPLIED = ("primitive", "stream")
"""Keyword-only parameters that the caller fills: the primitive, and Print's stream."""

_Kind = inspect.Parameter


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    default: Any
    is_option: bool
    """Whether a rule gets its Python value, and not its abstract value."""
    attributes: tuple[str, ...]
    """The attributes that may hold it where it is not an operand."""

    def value_in(self, primitive: PrimitiveAttr) -> Any:
        """Its attribute's value, else its default."""
        attrs = primitive.attrs
        key = next((key for key in self.attributes if key in attrs), None)
        return self.default if key is None else from_attribute(attrs[key])


@dataclass(frozen=True, slots=True)
class Signature:
    positional: tuple[Parameter, ...]
    """What operands fill, in order."""
    variadic: bool
    keywords: tuple[Parameter, ...]
    """What only attributes fill."""
    supplied: tuple[str, ...]

    @staticmethod
    def of(function: Callable[..., Any], attributes: Mapping[str, str]) -> Signature:
        """Reads `def kernel(data, /, option=default, *, attribute=default)`.

        Without a `/`, the options start at the first parameter with a default.
        """
        declared = inspect.signature(function).parameters.values()
        kinds = {parameter.kind for parameter in declared}
        positional: list[Parameter] = []
        keywords: list[Parameter] = []
        for item in declared:
            name, default = item.name, item.default
            keys = (attributes[name], name) if name in attributes else (name,)
            if item.kind is _Kind.POSITIONAL_ONLY:
                positional.append(Parameter(name, default, False, keys))
            elif item.kind is _Kind.POSITIONAL_OR_KEYWORD:
                is_option = _Kind.POSITIONAL_ONLY in kinds or default is not REQUIRED
                positional.append(Parameter(name, default, is_option, keys))
            elif item.kind is _Kind.KEYWORD_ONLY and name not in SUPPLIED:
                keywords.append(Parameter(name, default, True, keys))
        supplied = tuple(
            item.name
            for item in declared
            if item.kind is _Kind.KEYWORD_ONLY and item.name in SUPPLIED
        )
        variadic = _Kind.VAR_POSITIONAL in kinds
        return Signature(tuple(positional), variadic, tuple(keywords), supplied)

    def bind(
        self, primitive: PrimitiveAttr, count: int
    ) -> tuple[list[Any], dict[str, Any]]:
        """What follows `count` operands: the other positional values, and keywords."""
        rest = [item.value_in(primitive) for item in self.positional[count:]]
        too_many = count > len(self.positional) and not self.variadic
        if too_many or any(value is REQUIRED for value in rest):
            raise PrimitiveError(f"it takes {self._arity()}, but is given {count}")
        keywords = {item.name: item.value_in(primitive) for item in self.keywords}
        for item in self.keywords:
            if keywords[item.name] is REQUIRED:
                raise PrimitiveError(f"it needs the attribute {item.attributes[0]}")
        if "primitive" in self.supplied:
            keywords["primitive"] = primitive
        return rest, keywords

    @property
    def required(self) -> int:
        """How many positional parameters have no default."""
        return sum(item.default is REQUIRED for item in self.positional)

    def _arity(self) -> str:
        least, most = self.required, len(self.positional)
        count = f"{least} to {most}" if least < most else str(most)
        count = f"at least {least}" if self.variadic else count
        names = ", ".join(item.name for item in self.positional)
        noun = "operand" if count == "1" else "operands"
        return f"{count} {noun} ({names})" if names else f"{count} {noun}"
