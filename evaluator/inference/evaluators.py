"""MindSpore's evaluators: from a primitive and abstract operands to its result."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any, cast

import numpy as np
from xdsl.ir import Attribute, SSAValue

from ...dialect.nodes import constant_of
from ...dialect.primitive import PrimitiveAttr, PrimType, Version
from ...dialect.version import in_version
from ..abstract import (
    ANY,
    UNDETERMINED,
    UNKNOWN,
    Abstract,
    AbstractRef,
    AbstractSequence,
    AbstractTensor,
    Compound,
    is_monad,
    is_vague,
)
from ..abstract.abstraction import from_constant, from_type, from_value
from ..abstract.lattice import complete, leaves
from ..errors import (
    OPERAND_ERRORS,
    NotConstantError,
    PrimitiveError,
    UnsupportedOptionError,
)
from ..primitives.application import application
from ..primitives.definition import Inferred, PrimitiveDef
from ..primitives.registry import lookup
from ..values import DType
from .do_signature import expand_signature, wrapped_primitive

_Operands = tuple[Abstract, ...]


def evaluate(
    primitive: PrimitiveAttr | str,
    operands: Sequence[Abstract],
    *,
    fold: bool = True,
    precision: DType | None = None,
) -> Inferred:
    """Infers one application, with the evaluator that MindSpore would choose.

    The result is unknown if the primitive has no rule, or if its rule needs more than
    is known. With `fold` off, nothing is computed from constants. A signature wrapper
    is inferred as what replaces it, in a graph of this mixed `precision`. Raises
    `PrimitiveError` if the operands do not fit.
    """
    if isinstance(primitive, str):
        primitive = PrimitiveAttr(primitive)
    inner = wrapped_primitive(primitive)
    definition = lookup((inner or primitive).prim_name)
    if definition is None or definition.signature is None:
        return Inferred(UNKNOWN)
    if not definition.takes_undetermined and any(x is UNDETERMINED for x in operands):
        return Inferred(UNDETERMINED)
    try:
        if inner is not None:
            inner = in_version(inner, primitive.version)
            arguments = expand_signature(inner, operands, precision)
            result = evaluate(inner, [a.abstract for a in arguments], fold=fold)
            return Inferred(result.abstract)
        count = len(operands)
        while count > definition.kept_operands and is_monad(operands[count - 1]):
            count -= 1
        with np.errstate(all="ignore"):
            evaluator = _choose(definition, primitive)
            return evaluator(definition, primitive, tuple(operands[:count]), fold)
    except (NotConstantError, UnsupportedOptionError):
        return Inferred(UNKNOWN)
    except PrimitiveError:
        raise
    except OPERAND_ERRORS as error:
        raise PrimitiveError(str(error)) from error


def objection(
    primitive: PrimitiveAttr, operands: Sequence[Attribute | SSAValue | Abstract]
) -> str | None:
    """What the primitive's rule says against these types or values, if anything."""
    try:
        evaluate(primitive, [to_abstract(operand) for operand in operands])
    except PrimitiveError as error:
        return str(error)
    return None


def to_abstract(operand: Attribute | SSAValue | Abstract) -> Abstract:
    """What a type says, or an SSA value's type together with its constant."""
    if isinstance(operand, Abstract):
        return operand
    if isinstance(operand, Attribute):
        return from_type(operand)
    declared, constant = from_type(operand.type), constant_of(operand)
    return declared if constant is None else complete(from_constant(constant), declared)


def clear_caches() -> None:
    """Forgets every cached inference, for rules whose answers have changed."""
    _python.cache_clear()
    _named_options.cache_clear()


def _choose(
    definition: PrimitiveDef, primitive: PrimitiveAttr
) -> Callable[..., Inferred]:
    if definition.uniform:
        return _uniform
    return _python if primitive.has_python_evaluator else _standard


def _standard(
    definition: PrimitiveDef, primitive: PrimitiveAttr, operands: _Operands, fold: bool
) -> Inferred:
    """The check, then the rule, then the folding."""
    ask = _asker(definition, primitive, operands)
    if definition.check is not None:
        ask(definition.check)
    answer = UNKNOWN if definition.infer is None else ask(definition.infer)
    inferred = answer if isinstance(answer, Inferred) else Inferred(answer)
    # A user's rule may give anything.
    if not isinstance(result := cast(object, inferred.abstract), Abstract):
        raise PrimitiveError(f"its rule gave {result!r}, which is no abstract value")
    if not definition.raw:
        result = _without_operand_data(result, operands)
    if fold and callable(folding_rule := definition.fold):
        value = _attempt(lambda: ask(folding_rule))
    elif fold and definition.fold and not definition.effect:
        value = _attempt(lambda: _compute(primitive, operands))
    else:
        value = None
    return Inferred(result if value is None else from_value(value), inferred.attributes)


@lru_cache(maxsize=1 << 12)
def _python(
    definition: PrimitiveDef, primitive: PrimitiveAttr, operands: _Operands, fold: bool
) -> Inferred:
    """Cached by argument, together with the attributes that the rule added."""
    inferred = _standard(definition, primitive, operands, fold)
    wanted = inferred.attributes.get("output_num", primitive.get_attr("output_num"))
    result = inferred.abstract
    is_custom = primitive.prim_type == PrimType.USER_CUSTOM
    if is_custom and wanted is not None and not is_vague(result):
        count = len(result.elements) if isinstance(result, AbstractSequence) else 1
        if count != wanted:
            raise PrimitiveError(f"its output_num is {wanted}, but it gives {count}")
    return inferred


def _uniform(
    definition: PrimitiveDef, primitive: PrimitiveAttr, operands: _Operands, fold: bool
) -> Inferred:
    """Scalars only. Unlike elsewhere, an error in folding is the program's error."""
    inferred = _standard(definition, primitive, operands, False)
    value = _compute(primitive, operands) if fold else None
    return inferred if value is None else Inferred(from_value(value))


def _compute(primitive: PrimitiveAttr, operands: _Operands) -> Any:
    values = [operand.value for operand in operands]
    return None if any(v is ANY for v in values) else application(primitive)(*values)


def _attempt(compute: Callable[[], Any]) -> Any:
    """The rule has accepted the types; the node may be one that never runs."""
    try:
        return compute()
    except (NotConstantError, *OPERAND_ERRORS):
        return None


def _asker(
    definition: PrimitiveDef, primitive: PrimitiveAttr, operands: _Operands
) -> Callable[[Callable[..., Any]], Any]:
    """Calls a rule with the data operands, and with the options that it names."""
    if (signature := definition.signature) is None:
        raise NotConstantError
    known = signature.bind(primitive, len(operands))
    if not definition.raw:
        if any(is_vague(leaf) for operand in operands for leaf in leaves(operand)):
            raise NotConstantError
        written = (*definition.writes, *definition.may_write)
        operands = tuple(
            x if i in written else _read(x) for i, x in enumerate(operands)
        )
    if definition.writes and primitive.version is Version.V2:
        writes = definition.writes
        operands = tuple(
            _as_ref(x) if i in writes else x for i, x in enumerate(operands)
        )
    data: list[Abstract] = []
    computed: list[str] = []
    for index, parameter in enumerate(signature.positional):
        if index >= len(operands):
            if not parameter.is_option:
                data.append(from_value(known.pop(parameter.name)))
        elif not parameter.is_option:
            data.append(operands[index])
        elif (value := operands[index].value) is ANY:
            computed.append(parameter.name)
        else:
            known[parameter.name] = value
    data += operands[len(signature.positional) :]
    options = signature.decode(primitive, known)

    def ask(rule: Callable[..., Any]) -> Any:
        names, takes_all = _named_options(rule)
        if any(takes_all or name in names for name in computed):
            raise NotConstantError
        wanted = {key: x for key, x in options.items() if takes_all or key in names}
        if takes_all and "primitive" in signature.supplied:
            wanted["primitive"] = primitive
        if "primitive" in names:
            wanted["primitive"] = primitive
        return rule(*data, **wanted)

    return ask


@cache
def _named_options(rule: Callable[..., Any]) -> tuple[frozenset[str], bool]:
    parameters = inspect.signature(rule).parameters.values()
    names = (p.name for p in parameters if p.kind is not p.POSITIONAL_ONLY)
    return frozenset(names), any(p.kind is p.VAR_KEYWORD for p in parameters)


def _read(value: Abstract) -> Abstract:
    if isinstance(value, AbstractRef):
        return value.tensor
    return value.map(_read) if isinstance(value, Compound) else value


def _as_ref(value: Abstract) -> Abstract:
    """In 2.x any tensor becomes a Ref by being written in place."""
    if isinstance(value, AbstractRef) or not isinstance(value, AbstractTensor):
        return value
    return AbstractRef(value.dtype, value.shape, value.bounds, inplace=True)


def _without_operand_data(result: Abstract, operands: _Operands) -> Abstract:
    """A rule that returns its operand means its type, and not its elements."""
    if isinstance(result, Compound):
        return result.map(lambda element: _without_operand_data(element, operands))
    if not isinstance(result, AbstractTensor) or result.value is ANY:
        return result
    inputs = (leaf for operand in operands for leaf in leaves(operand))
    return result.broaden() if any(x.value is result.value for x in inputs) else result
