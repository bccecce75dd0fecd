"""Assignments to a variable, and the in-place forms of elementwise primitives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...dialect.primitive import PrimitiveAttr
from ..abstract import Abstract, AbstractRef
from ..abstract.operands import expect
from ..values import Array, Ref
from . import activations, binary, unary
from .common.shapes import count, require_fit, same_dtype, tensor_or_scalar
from .common.writes import in_place
from .definition import PrimitiveDef


def _assign_rule(
    variable: Abstract, value: Abstract, *, primitive: PrimitiveAttr
) -> Abstract:
    variable = expect(variable, AbstractRef, "the variable")
    given = tensor_or_scalar(value, "the value")
    if given is value and not primitive.is_operator:
        same_dtype(variable, given)
    if variable.shape != () or count(given.shape or ()) != 1:
        require_fit(given.shape, variable.shape)
    return variable if primitive.is_operator else variable.tensor


def _assignment(name: str, update: Callable[[Array, Array], Array]) -> PrimitiveDef:
    """2.x operators give back the variable, and older ones its new value."""

    def kernel(
        variable: Ref, value: Any, /, *, primitive: PrimitiveAttr
    ) -> Ref | Array:
        old = variable.value
        variable.write(update(old, np.asarray(value).astype(old.dtype, copy=False)))
        return variable if primitive.is_operator else variable.value

    same = [("variable", "value")]
    return PrimitiveDef(name, kernel, infer=_assign_rule, writes=(0,), same_dtype=same)


ASSIGNMENTS = [
    _assignment("Assign", lambda _, value: value),
    _assignment("AssignAdd", np.add),
    _assignment("AssignSub", np.subtract),
]


def _fill(x: Array, value: Any = 0, /, non_blocking: bool = False) -> Array:
    return np.asarray(value).astype(x.dtype)


def _fill_rule(x: Abstract, value: Abstract) -> Abstract:
    return tensor_or_scalar(value, "the value")


IN_PLACE = [
    in_place(definition, *(f"Inplace{name}" for name in names.split()))
    for definition, names in (
        (
            PrimitiveDef("Fill", _fill, infer=_fill_rule),
            "Copy FillScalar FillTensor Zero",
        ),
        (binary.add_ext, "AddExt AddsExt"),
        (binary.sub_ext, "SubExt SubScalar"),
        (binary.div_mod, "DivMod DivMods"),
        (binary.clamp, "ClampTensor ClampScalar"),
        (binary.masked_fill, "MaskedFillTensor MaskedFillScalar"),
        (activations.hard_tanh, "Hardtanh"),
        (activations.elu, "Elu"),
        (activations.threshold, "Threshold"),
        (binary.mul, "Mul Muls"),
        (binary.divs, "Div Divs"),
        (binary.floor_div, "FloorDivide FloorDivides"),
        (binary.floor_mod, "RemainderTensorTensor RemainderTensorScalar"),
        (unary.exp, "Exp"),
        (unary.log, "Log"),
        (unary.floor, "Floor"),
        (unary.sign, "Sign"),
        (unary.tanh, "Tanh"),
        (unary.erfinv, "Erfinv"),
        (activations.relu, "ReLU"),
        (activations.sigmoid, "Sigmoid"),
        (activations.silu, "SiLU"),
    )
]
