"""Other values for a dump's constants: the user's, or ones that print the same."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from ...dialect.constants import type_of
from ...dialect.conversion import to_attribute
from ...dialect.dump_constants import DumpConstant, float_constants, left_out_constants
from ...dialect.faults import Fault
from ...dialect.rounding import PrintedFloats
from ...dialect.tensors import TensorAttr
from ..abstract import AbstractScalar, AbstractTensor
from ..abstract.abstraction import from_type
from ..errors import InputError


def supplied_constants(
    module: ModuleOp, values: Mapping[str, Any]
) -> dict[DumpConstant, Attribute]:
    """Each named value, in its constant's type. One number fills a whole tensor."""
    if not values:
        return {}
    known = {c.name: c for c in left_out_constants(module) + float_constants(module)}
    if unknown := [name for name in values if name not in known]:
        cause = "is not a constant that the dump left out or may have rounded"
        raise InputError(Fault(f"{name} {cause}") for name in unknown)
    return {known[name]: _fitted(known[name], value) for name, value in values.items()}


def _fitted(constant: DumpConstant, value: Any) -> Attribute:
    expected, given = from_type(type_of(constant.value)), np.asarray(value)
    if isinstance(expected, AbstractTensor | AbstractScalar):
        shape = expected.shape if isinstance(expected, AbstractTensor) else ()
        if given.shape in ((), shape) and given.dtype.kind in "biufc":
            with np.errstate(all="ignore"):
                array = given.astype(expected.dtype)
            if expected.dtype.kind not in "biu" or np.array_equal(array, given):
                return _like(constant.value, np.broadcast_to(array, shape or ()))
    found = f"{given.dtype} of shape {list(given.shape)}"
    raise InputError(Fault(f"{constant.name} is {found}, expected {expected}"))


def moved(value: Attribute, *, outwards: bool, only_rounded: bool) -> Attribute:
    """A float, or each of a tensor, half a last digit away from zero or towards it."""
    floats = PrintedFloats.of(value)
    assert floats is not None
    numbers = floats.array.ravel().tolist()
    edges = np.reshape(
        [_edge(number, floats.digits, outwards) for number in numbers],
        floats.array.shape,
    )
    largest = float(np.finfo(floats.array.dtype).max)
    moves = floats.rounded() if only_rounded else np.isfinite(floats.array)
    array = np.where(moves, edges.clip(-largest, largest), floats.array)
    return _like(value, array.astype(floats.array.dtype))


def _edge(number: float, digits: int, outwards: bool) -> float:
    """The end of the range that prints as `number`."""
    if number == 0 or not math.isfinite(number):
        return number
    mantissa, exponent = f"{abs(number):.{digits - 1}e}".split("e")
    half = float(f"5e{int(exponent) - digits}")
    if outwards:
        return number + math.copysign(half, number)
    if float(mantissa) == 1:  # Just below a power of ten, the last digit is finer.
        half /= 10
    return number - math.copysign(half, number)


def _like(original: Attribute, array: Any) -> Attribute:
    return to_attribute(array if isinstance(original, TensorAttr) else array[()])
