"""Primitives that change a variable, as a pure primitive and an `Assign`.

%r = AssignAdd(%w, %x, %u)    ->    %old = load(%w, %u)
                                    %new = Add(%old, %x)
                                    %r = Assign(%w, %new, %u)
"""

from xdsl.ir import Attribute, SSAValue

from ....dialect import LoadOp, RefType
from ....dialect.types import UMONAD
from ....evaluator.errors import UnsupportedOptionError
from ....evaluator.primitives import assignments, binary, scattering, updating
from ....evaluator.primitives.assignments import assign
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.encoding import encode
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.registry import built_ins, lookup
from ....evaluator.primitives.reshaping import expand_dims
from ...builder import Builder, dtype_of, shape_of, tensor_of
from ...state.chains import monad_of
from .table import Decompositions

RULES = Decompositions()


def _state(m: Match) -> list[SSAValue]:
    """The monad that orders the node's writes, if the program has monads."""
    return [x for x in m.op.operands[len(m.operands) :] if monad_of(x) == UMONAD][:1]


def _held_type(variable: SSAValue) -> Attribute:
    if isinstance(variable.type, RefType) and (dtype := dtype_of(variable)):
        return tensor_of(dtype, shape_of(variable))
    return variable.type


def loaded(b: Builder, m: Match, variable: SSAValue) -> SSAValue:
    """What `variable` holds just before the node `m`."""
    if not _state(m) or not isinstance(variable.type, RefType):
        return variable
    load = LoadOp([variable, *_state(m)], _held_type(variable), location=b.location)
    return b.add(load).result


def stored(b: Builder, m: Match, variable: SSAValue, value: object) -> SSAValue:
    """Writes `value` when `m` would have. The result is the variable."""
    primitive, operands = encode(assign, [variable, value], {})
    return b.node(primitive, [*operands, *_state(m)], variable.type)


def _written(b: Builder, m: Match, new: SSAValue) -> SSAValue:
    """Some of these primitives give back the variable, and others its new value."""
    variable = m.operands[0]
    done = stored(b, m, variable, new)
    if isinstance(m.op.result.type, RefType) or not isinstance(variable.type, RefType):
        return done
    dtype = dtype_of(variable)
    return b.depend(new if dtype is None else b.cast(new, dtype), done)


def _applied(b: Builder, m: Match, pure: PrimitiveDef, *others: object) -> SSAValue:
    return _written(b, m, b.apply(pure, loaded(b, m, m.operands[0]), *others))


_UPDATES = {assignments.assign_add: binary.add, assignments.assign_sub: binary.sub}


@RULES.rule(*_UPDATES)
def _update(b: Builder, m: Match) -> SSAValue:
    dtype = dtype_of(m.variable)
    value = m.value if dtype is None else b.cast(m.value, dtype)
    return _applied(b, m, _UPDATES[m.definition], value)


@RULES.rule(assignments.inplace_copy)
def _copy(b: Builder, m: Match) -> SSAValue:
    return stored(b, m, m.x, m.value)


_AT_ROWS = {
    scattering.scatter_update: scattering.tensor_scatter_update,
    scattering.scatter_add: scattering.tensor_scatter_add,
    scattering.scatter_sub: scattering.tensor_scatter_sub,
    scattering.scatter_mul: scattering.tensor_scatter_mul,
    scattering.scatter_div: scattering.tensor_scatter_div,
    scattering.scatter_max: scattering.tensor_scatter_max,
    scattering.scatter_min: scattering.tensor_scatter_min,
}


@RULES.rule(*_AT_ROWS)
def _scatter_rows(b: Builder, m: Match) -> SSAValue:
    points = b.apply(expand_dims, m.rows, -1)
    return _applied(b, m, _AT_ROWS[m.definition], points, m.updates)


@RULES.rule(updating.index_add)
def _index_add(b: Builder, m: Match) -> SSAValue:
    if not m.check_index_bound:
        raise UnsupportedOptionError("it would have to skip indices that are too large")
    return _applied(b, m, scattering.index_add_ext, m.axis, m.indices, m.values)


def _has_pure_form(definition: PrimitiveDef) -> bool:
    pure = definition.pure
    return bool(definition.writes) and pure is not None and lookup(pure.name) is pure


@RULES.rule(*filter(_has_pure_form, dict.fromkeys(built_ins().values())))
def _in_place(b: Builder, m: Match) -> SSAValue:
    assert m.definition.pure is not None
    variable, *others = m.data.values()
    new = b.apply(m.definition.pure, loaded(b, m, variable), *others, **m.options)
    return _written(b, m, new)
