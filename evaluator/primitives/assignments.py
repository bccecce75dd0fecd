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
from .definition import PrimitiveDef, WhiteListed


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


def _assignment(
    name: str,
    update: Callable[[Array, Array], Array],
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    """2.x operators give back the variable, and older ones its new value."""

    def kernel(
        variable: Ref, value: Any, /, *, primitive: PrimitiveAttr
    ) -> Ref | Array:
        old = variable.value
        variable.write(update(old, np.asarray(value).astype(old.dtype, copy=False)))
        return variable if primitive.is_operator else variable.value

    same = [("variable", "value")]
    return PrimitiveDef(
        name,
        kernel,
        infer=_assign_rule,
        writes=(0,),
        same_dtype=same,
        white_listed=white_listed,
    )


assign = _assignment("Assign", lambda _, value: value, white_listed=True)
assign_add = _assignment("AssignAdd", np.add, white_listed=True)
assign_sub = _assignment("AssignSub", np.subtract, white_listed=True)


def _fill(x: Array, value: Any = 0, /, non_blocking: bool = False) -> Array:
    return np.asarray(value).astype(x.dtype)


def _fill_rule(x: Abstract, value: Abstract) -> Abstract:
    return tensor_or_scalar(value, "the value")


inplace_copy = in_place(
    PrimitiveDef("Fill", _fill, infer=_fill_rule),
    "InplaceCopy",
    "InplaceFillScalar",
    "InplaceFillTensor",
    "InplaceZero",
)
inplace_add_ext = in_place(binary.add_ext, "InplaceAddExt", "InplaceAddsExt")
inplace_sub_ext = in_place(binary.sub_ext, "InplaceSubExt", "InplaceSubScalar")
inplace_div_mod = in_place(binary.div_mod, "InplaceDivMod", "InplaceDivMods")
inplace_clamp_tensor = in_place(
    binary.clamp, "InplaceClampTensor", "InplaceClampScalar"
)
inplace_masked_fill_tensor = in_place(
    binary.masked_fill, "InplaceMaskedFillTensor", "InplaceMaskedFillScalar"
)
inplace_hardtanh = in_place(activations.hard_tanh, "InplaceHardtanh")
inplace_elu = in_place(activations.elu, "InplaceElu")
inplace_threshold = in_place(activations.threshold, "InplaceThreshold")
inplace_mul = in_place(binary.mul, "InplaceMul", "InplaceMuls")
inplace_div = in_place(binary.divs, "InplaceDiv", "InplaceDivs")
inplace_floor_divide = in_place(
    binary.floor_div, "InplaceFloorDivide", "InplaceFloorDivides"
)
inplace_remainder_tensor_tensor = in_place(
    binary.floor_mod, "InplaceRemainderTensorTensor", "InplaceRemainderTensorScalar"
)
inplace_exp = in_place(unary.exp, "InplaceExp")
inplace_log = in_place(unary.log, "InplaceLog")
inplace_floor = in_place(unary.floor, "InplaceFloor")
inplace_sign = in_place(unary.sign, "InplaceSign")
inplace_tanh = in_place(unary.tanh, "InplaceTanh")
inplace_erfinv = in_place(unary.erfinv, "InplaceErfinv")
inplace_relu = in_place(activations.relu, "InplaceReLU")
inplace_sigmoid = in_place(activations.sigmoid, "InplaceSigmoid")
inplace_silu = in_place(activations.silu, "InplaceSiLU")
