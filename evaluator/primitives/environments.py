"""Environments, which carry the gradients of weights."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...dialect.types import SYMBOLIC_KEY
from ..abstract import ENVIRONMENT, Abstract, AbstractAtom, AbstractRef
from ..errors import PrimitiveError
from ..values import Environment, Ref, kind_name, read
from .definition import primitive


@dataclass(frozen=True)
class _Key:
    weight: Ref


def _entries(environment: Any) -> dict[object, Any]:
    if not isinstance(environment, Environment):
        given = kind_name(read(environment))
        raise PrimitiveError(f"expected an environment, not {given}")
    return environment.entries


def _hashable(key: Any) -> Hashable:
    """Late stages number the keys, as scalars or tensors."""
    key = read(key)
    return key if isinstance(key, _Key) else np.asarray(key).item()


def _infer_environment(*_: Abstract) -> Abstract:
    return ENVIRONMENT


def _infer_key(weight: Abstract) -> Abstract:
    return AbstractAtom(SYMBOLIC_KEY)


def _infer_get(environment: Abstract, key: Abstract, default: Abstract) -> Abstract:
    return default.tensor if isinstance(default, AbstractRef) else default.broaden()


@primitive("RefToEmbed", infer=_infer_key, raw=True, prim_func=False)
def ref_to_embed(weight: Any) -> _Key:
    if not isinstance(weight, Ref):
        raise PrimitiveError(f"expected a Ref, not {kind_name(read(weight))}")
    return _Key(weight)


@primitive(
    "EnvironCreate", infer=_infer_environment, prim_func=False, white_listed=True
)
def environ_create() -> Environment:
    return Environment()


@primitive(
    "EnvironGet",
    infer=_infer_get,
    aliases=("env_getitem",),
    raw=True,
    takes_undetermined=True,
    prim_func=False,
    white_listed=["EnvironGet"],
)
def environ_get(environment: Any, key: Any, default: Any) -> Any:
    entries = _entries(environment)
    return entries.get(_hashable(key), default) if entries else default


@primitive(
    "EnvironSet",
    infer=_infer_environment,
    aliases=("env_setitem",),
    raw=True,
    takes_undetermined=True,
    prim_func=False,
    white_listed=["EnvironSet"],
)
def environ_set(environment: Any, key: Any, value: Any) -> Environment:
    return Environment({**_entries(environment), _hashable(key): value})


@primitive(
    "EnvironAdd",
    infer=_infer_environment,
    aliases=("env_add",),
    raw=True,
    prim_func=False,
    white_listed=["EnvironAdd"],
)
def environ_add(first: Any, second: Any) -> Environment:
    total = dict(_entries(first))
    for key, value in _entries(second).items():
        total[key] = (
            np.asarray(read(total[key]) + read(value)) if key in total else value
        )
    return Environment(total)
