"""From a definition and its arguments to a node as MindSpore itself writes it.

MindSpore 2.10 passes the options of a `PrimFunc` as operands. Its other primitives, and
all those of 1.x, keep most of theirs in attributes.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeGuard

from xdsl.ir import Attribute, SSAValue

from ...dialect.conversion import to_attribute
from ...dialect.nodes import constant_of
from ...dialect.primitive import PrimitiveAttr, PrimType, Version
from ..abstract import Abstract
from ..abstract.abstraction import from_constant, from_type
from ..errors import NotConstantError, PrimitiveError
from .definition import PrimitiveDef
from .matching import value_of
from .registry import is_white_listed
from .signature import REQUIRED, Parameter, Signature


class Encoded(NamedTuple):
    primitive: PrimitiveAttr
    operands: list[SSAValue | Attribute]
    """An attribute stands for a constant that is yet to be made."""


def encode(
    definition: PrimitiveDef,
    operands: Sequence[object],
    options: Mapping[str, object],
    version: Version | None = Version.V2,
) -> Encoded:
    """The reverse of `match`, for a module that follows MindSpore 1.x or 2.x.

    Each argument, by position or by name, is an SSA value or a Python value. Monads
    are not among them. Raises `PrimitiveError` if they do not fit the definition.
    """
    prim_func = definition.is_prim_func and version is not Version.V1
    attributes: dict[str, object] = {}
    if (signature := definition.signature) is None:
        inputs, attributes = list(operands), dict(options)
    else:
        values = _arguments(signature, operands, options)
        given = _as_operands(definition, signature, values, prim_func)
        inputs = [_encoded(p, values[p.name], prim_func) for p in given]
        inputs += operands[len(signature.positional) :]
        for parameter in signature.parameters[len(given) :]:
            value = _as_attribute(parameter, values[parameter.name])
            if value is not None and not (prim_func and value is parameter.default):
                attributes[parameter.attributes[0]] = _encoded(parameter, value, False)
        if not prim_func:
            attributes.update(signature.fixed)
        attributes.update(_derived(definition, signature, values))
    if definition.writes:
        attributes["side_effect_mem"] = True
    if definition.random:
        attributes["side_effect_hidden"] = True
    return Encoded(
        _primitive(definition, attributes, prim_func, version),
        [x if _is_value(x) else to_attribute(x) for x in inputs],
    )


def _is_value(argument: object) -> TypeGuard[SSAValue]:
    return isinstance(argument, SSAValue)


def _arguments(
    signature: Signature, operands: Sequence[object], options: Mapping[str, object]
) -> dict[str, Any]:
    """The value of every parameter, decoded unless it is an SSA value."""
    names = [parameter.name for parameter in signature.parameters]
    if len(operands) > len(signature.positional) and not signature.variadic:
        raise PrimitiveError(f"it cannot take {len(operands)} operands")
    taken = names[: min(len(operands), len(signature.positional))]
    if wrong := [name for name in options if name not in names[len(taken) :]]:
        raise PrimitiveError(f"it takes no further option {wrong[0]}")
    values = {parameter.name: parameter.default for parameter in signature.parameters}
    values |= dict(zip(taken, operands, strict=False)) | dict(options)
    if missing := [name for name in names if values[name] is REQUIRED]:
        raise PrimitiveError(f"it needs a value for {missing[0]}")
    known = {name: x for name, x in values.items() if not _is_value(x)}
    return values | signature.decode(_BARE, known)


_BARE = PrimitiveAttr("")


def _as_operands(
    definition: PrimitiveDef,
    signature: Signature,
    values: Mapping[str, Any],
    prim_func: bool,
) -> list[Parameter]:
    if prim_func:
        return list(signature.positional)
    if definition.inputs is None:
        given = [p for p in signature.positional if not p.is_option]
    else:
        given = list(signature.positional[: definition.inputs])
    while given and given[-1].default is None and values[given[-1].name] is None:
        given.pop()
    return given


def _encoded(parameter: Parameter, value: Any, prim_func: bool) -> object:
    if _is_value(value):
        return value
    return parameter.encode(value, prim_func=prim_func)


def _as_attribute(parameter: Parameter, value: Any) -> Any:
    if not _is_value(value):
        return value
    try:
        return parameter.decode(value_of(value, rounded=True), {})
    except NotConstantError:
        raise PrimitiveError(f"{parameter.name}: it is not a constant") from None


def _derived(
    definition: PrimitiveDef, signature: Signature, values: Mapping[str, Any]
) -> Mapping[str, object]:
    if definition.derived is None:
        return {}
    data = [p for p in signature.positional if not p.is_option]
    options = {p.name: values[p.name] for p in signature.parameters if p.is_option}
    try:
        return definition.derived(*(_abstract(values[p.name]) for p in data), **options)
    except NotConstantError:
        return {}


def _abstract(value: object) -> Abstract:
    if not _is_value(value):
        return from_constant(to_attribute(value))
    constant = constant_of(value)
    return from_type(value.type) if constant is None else from_constant(constant)


def _primitive(
    definition: PrimitiveDef,
    attributes: Mapping[str, object],
    prim_func: bool,
    version: Version | None,
) -> PrimitiveAttr:
    name = definition.name
    if version is not Version.V1:
        kind = "PrimFunc" if prim_func else "Primitive"
        return PrimitiveAttr(name, attributes, kind=kind, prim_type=None)
    # 1.x spells its scalar primitives in lower case.
    for spelling in (name, *definition.aliases) if definition.uniform else (name,):
        if is_white_listed(spelling):
            return PrimitiveAttr(spelling, attributes)
    inferred_by = int(PrimType.PYTHON_INFER)
    return PrimitiveAttr(name, attributes, kind="PrimitivePy", prim_type=inferred_by)
