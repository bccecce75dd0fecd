"""Floats that a text dump has rounded.

MindSpore prints a scalar, and a tensor of rank 0, to six digits, so `1e+06` may stand
for 1000001. A module that was read from a dump says so with `anf.rounded`. In it, a
float counts as rounded if it shows all six digits or is at least 1e6; passes take the
others, such as 0.5 and 1e-05, as exact. Other tensors show nine digits, which are too
few only for a float64.

As this is told from the number, it follows a constant wherever a pass copies it.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from xdsl.dialects.builtin import FloatAttr, ModuleOp, UnitAttr, f32, f64
from xdsl.ir import Attribute, Operation, SSAValue

from .applications import PrimitiveOp
from .constants import leaves
from .module import module_of
from .nodes import ConstantOp
from .tensors import TensorAttr

_ROUNDED = "anf.rounded"
_SCALAR_DIGITS, _ELEMENT_DIGITS = 6, 9
_MAX_PRINTED = 1000
"""No dump prints the elements of a larger tensor."""


class PrintedFloats(NamedTuple):
    """The numbers of one scalar or tensor, and how many digits a dump gives them."""

    array: NDArray[Any]
    digits: int

    @staticmethod
    def of(leaf: Attribute) -> "PrintedFloats | None":
        """None unless `leaf` holds floats that so few digits can fail to tell apart."""
        if isinstance(leaf, FloatAttr) and leaf.get_type() in (f32, f64):
            dtype = np.float32 if leaf.get_type() == f32 else np.float64
            return PrintedFloats(np.asarray(leaf.value.data, dtype), _SCALAR_DIGITS)
        array = leaf.to_numpy() if isinstance(leaf, TensorAttr) else None
        if array is None or array.size > _MAX_PRINTED:
            return None
        if array.ndim == 0 and array.dtype.name in ("float32", "float64"):
            return PrintedFloats(array, _SCALAR_DIGITS)
        is_double = array.dtype == np.float64
        return PrintedFloats(array, _ELEMENT_DIGITS) if is_double else None

    def rounded(self) -> NDArray[np.bool_]:
        """Which of them count as rounded."""
        found = [self._is_rounded(number) for number in self.array.flat]
        return np.array(found, bool).reshape(self.array.shape)

    def _is_rounded(self, number: Any) -> bool:
        text = f"{abs(float(number)):.{self.digits}g}"
        if not np.isfinite(number) or type(number)(text) != abs(number):
            return False
        shown = text.partition("e")[0].replace(".", "").lstrip("0")
        return len(shown) == self.digits or abs(number) >= 10**self.digits


def mark_rounded(module: ModuleOp) -> None:
    """Records that the floats of `module` come from a text dump."""
    module.attributes[_ROUNDED] = UnitAttr()


def has_printed_floats(op: Operation) -> bool:
    """Whether the module that `op` is, or lies in, has its floats from a text dump."""
    module = module_of(op)
    return module is not None and _ROUNDED in module.attributes


def is_rounded(node: Operation | SSAValue) -> bool:
    """Whether a constant, or a primitive's attributes, hold a rounded float.

    No pass may compute with such a float, or draw a conclusion from its value.
    """
    op = node if isinstance(node, Operation) else node.owner
    if not isinstance(op, Operation) or not has_printed_floats(op):
        return False
    return any(map(looks_rounded, _held(op)))


def holds_floats(op: Operation) -> bool:
    """Whether `op` holds any float that a dump could print with too few digits."""
    return any(any(printed_floats(value)) for value in _held(op))


def _held(op: Operation) -> Iterable[Attribute]:
    if isinstance(op, PrimitiveOp):
        return op.prim.attrs.values()
    return (op.value,) if isinstance(op, ConstantOp) else ()


def looks_rounded(value: Attribute) -> bool:
    """Whether `value` would hold a rounded float, had it come from a dump."""
    return any(floats.rounded().any() for floats in printed_floats(value))


def printed_floats(value: Attribute) -> Iterator[PrintedFloats]:
    found = map(PrintedFloats.of, leaves(value))
    return (floats for floats in found if floats is not None)
