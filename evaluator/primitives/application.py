"""Applying one primitive to run-time values."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TextIO, TypeAlias, cast

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..errors import PrimitiveError
from ..values import Monad, Ref, is_tensor, kind_name, read
from .definition import Kernel, PrimitiveDef
from .registry import lookup
from .signature import Signature

Observer: TypeAlias = Callable[[PrimitiveAttr, Sequence[Any]], None]

_AS_THEY_ARE = frozenset({np.ndarray, int, bool, float, str})


def application(
    primitive: PrimitiveAttr,
    stream: TextIO | None = None,
    observer: Observer | None = None,
    random: np.random.Generator | None = None,
) -> Callable[..., Any]:
    """A function from the operands of `primitive` to its result."""
    definition = lookup(primitive.prim_name)
    if definition is None or definition.kernel is None or definition.signature is None:
        return _without_kernel(primitive)
    kernel, signature, raw = definition.kernel, definition.signature, definition.raw
    keep = definition.kept_operands
    in_place = bool(definition.writes or definition.may_write)
    calls: dict[int, Callable[..., Any]] = {}

    def apply(*operands: Any) -> Any:
        count = len(operands)
        while count > keep and type(operands[count - 1]) is Monad:
            count -= 1
        if (call := calls.get(count)) is None:
            supplied = {"primitive": primitive, "stream": stream, "random": random}
            call = calls[count] = _bound(kernel, signature, primitive, count, supplied)
        values: Sequence[Any] = operands[:count]
        if in_place:
            values = [_operand(definition, *pair) for pair in enumerate(values)]
        elif not raw:
            values = [v if type(v) in _AS_THEY_ARE else read(v) for v in values]
        if observer is not None:
            observer(primitive, values)
        result = call(*values)
        return result if raw or type(result) is np.ndarray else _as_tensors(result)

    return apply


def _bound(
    kernel: Kernel,
    signature: Signature,
    primitive: PrimitiveAttr,
    count: int,
    supplied: dict[str, Any],
) -> Callable[..., Any]:
    """The kernel as a function of `count` operands. Attributes are decoded once."""
    given = signature.bind(primitive, count)
    decoded = signature.decode(primitive, given) if given or signature.fixed else given
    rest = [decoded.pop(item.name) for item in signature.positional[count:]]
    keywords = decoded | {name: supplied[name] for name in signature.supplied}
    coded = [(i, p) for i, p in signature.coded if i < count]
    if not coded and not rest:
        return partial(kernel, **keywords) if keywords else kernel
    names = [item.name for item in signature.positional] if signature.is_linked else []

    def call(*operands: Any) -> Any:
        values = [*operands, *rest]
        others = given | dict(zip(names, operands, strict=False)) if names else given
        for index, parameter in coded:
            values[index] = parameter.decode(values[index], others)
        return kernel(*values, **keywords)

    return call


def _without_kernel(primitive: PrimitiveAttr) -> Callable[..., Any]:
    def refuse(*_: Any) -> Any:
        if primitive.kind in ("DoSignaturePrimitive", "UnpackGraphPrimitive"):
            raise PrimitiveError("it has no kernel, as it is not expanded yet")
        raise PrimitiveError("it has no kernel")

    return refuse


def _operand(definition: PrimitiveDef, index: int, value: Any) -> Any:
    is_written = index in definition.writes
    if isinstance(value, Ref) and (is_written or index in definition.may_write):
        read(value)
        return value
    if definition.raw:
        return value
    value = read(value)
    if is_written and is_tensor(value):
        raise PrimitiveError(
            f"it writes operand {index}, which must be a Ref, not {kind_name(value)}"
        )
    return value


def _as_tensors(result: Any) -> Any:
    """NumPy gives a scalar where MindSpore gives a tensor of rank 0."""
    if isinstance(result, np.generic):
        return np.asarray(cast(Any, result))
    if type(result) is tuple:
        return tuple(map(_as_tensors, cast(tuple[Any, ...], result)))
    return result
