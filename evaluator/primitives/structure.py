"""The primitives that have ops of their own. Each can also be called as a value."""

from functools import reduce
from typing import Any, cast

from ...dialect import applications as ops
from ...dialect.primitive import PrimitiveAttr
from ..abstract import (
    ANY,
    Abstract,
    AbstractFunction,
    AbstractList,
    AbstractRef,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    AbstractTuple,
    Compound,
    is_vague,
)
from ..abstract.lattice import JoinError, join
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..values import Closure, Missing, Ref, kind_name, truth
from .definition import Kernel, PrimitiveDef, Rule, WhiteListed
from .sequences import element, infer_element


def _infer_switch(
    condition: Abstract, if_true: Abstract, if_false: Abstract
) -> Abstract:
    is_single = isinstance(condition, AbstractScalar) or (
        isinstance(condition, AbstractTensor) and {*(condition.shape or ())} <= {1, -1}
    )
    if not is_single and not is_vague(condition):
        raise PrimitiveError(f"{condition} cannot be a condition")
    if condition.value is not ANY:
        return if_true if truth(condition.value) else if_false
    return _join_branches(if_true, if_false)


def _join_branches(*branches: Abstract) -> Abstract:
    functions = [b.targets for b in branches if isinstance(b, AbstractFunction)]
    known = [targets for targets in functions if targets is not None]
    if len(known) == len(branches):
        return AbstractFunction(known[0].union(*known[1:]))
    try:
        return reduce(join, branches)
    except JoinError as error:
        raise JoinError(f"the branches do not join: {error}") from error


def _switch(condition: Any, if_true: Any, if_false: Any) -> Any:
    holds = condition if type(condition) is bool else truth(condition)
    return if_true if holds else if_false


def _infer_switch_layer(index: Abstract, branches: Abstract) -> Abstract:
    chosen = infer_element(branches, index)
    if index.value is not ANY:
        return chosen
    return _join_branches(*expect(branches, AbstractSequence).elements)


def _switch_layer(index: Any, branches: Any) -> Any:
    return element(branches, index)


def _partial(function: Any, *arguments: Any) -> Any:
    if isinstance(function, Closure):
        return Closure(function.target, function.bound + arguments)
    if isinstance(function, PrimitiveAttr):
        return Closure(function, arguments)
    if isinstance(function, Missing):
        return function
    return Missing(f"a partial of {kind_name(function)}, which is no function")


def _infer_load(ref: Abstract, state: Abstract) -> Abstract:
    if isinstance(ref, Compound):
        return ref.map(lambda element: _infer_load(element, state))
    return ref.tensor if isinstance(ref, AbstractRef) else ref


def _load(ref: Any, state: Any) -> Any:
    if isinstance(ref, tuple):
        return tuple(_load(item, state) for item in cast(tuple[Any, ...], ref))
    return ref.value if isinstance(ref, Ref) else ref


def _first(value: Any, *attached: Any) -> Any:
    return value


def _define(
    names: tuple[str, ...],
    kernel: Kernel,
    infer: Rule,
    *,
    lazy: bool = True,
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    name, *aliases = names
    return PrimitiveDef(
        name,
        kernel,
        infer=infer,
        aliases=aliases,
        raw=True,
        takes_undetermined=lazy,
        prim_func=False,
        white_listed=white_listed,
    )


make_tuple = _define(
    ("MakeTuple", "make_tuple"),
    lambda *xs: xs,
    lambda *xs: AbstractTuple(xs),
    white_listed=["MakeTuple"],
)
make_list = _define(
    ("make_list", "MakeList"),
    lambda *xs: [*xs],
    lambda *xs: AbstractList(xs),
    white_listed=["make_list"],
)
tuple_getitem = _define(
    ops.TupleGetItemOp.NAMES,
    element,
    infer_element,
    lazy=False,
    white_listed=["TupleGetItem", "list_getitem"],
)
partial = _define(
    ops.PartialOp.NAMES,
    _partial,
    lambda *_: AbstractFunction(),
    lazy=False,
    white_listed=True,
)
switch = _define(ops.SwitchOp.NAMES, _switch, _infer_switch, white_listed=["Switch"])
switch_layer = _define(
    ops.SwitchLayerOp.NAMES,
    _switch_layer,
    _infer_switch_layer,
    lazy=False,
    white_listed=["switch_layer"],
)
depend = _define(
    ops.DependOp.NAMES, _first, _first, lazy=False, white_listed=["Depend"]
)
update_state = _define(ops.UpdateStateOp.NAMES, _first, _first, white_listed=True)
load = _define(ops.LoadOp.NAMES, _load, _infer_load, white_listed=True)
return_ = _define(
    ("Return", "return"), _first, _first, lazy=False, white_listed=["Return"]
)

# The backend's names for a tuple that it keeps whole.
real_make_tuple = _define(
    ("RealMakeTuple",), lambda *xs: xs, lambda *xs: AbstractTuple(xs)
)
real_tuple_getitem = _define(("RealTupleGetItem",), element, infer_element, lazy=False)
