"""What the reader of MLIR text tells the lowering about constants.

xDSL 0.75 reads `dense<0xFF800000>`, which is -inf, as the number 4286578688.
"""

from typing import Any

import numpy as np
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, f16, f32, f64
from xdsl.ir import Attribute

EXACT = "anf.exact"
"""Marks an op whose data was read rightly, although `may_be_misread` holds for it."""

_DTYPES: dict[Attribute, tuple[str, str]] = {
    f16: ("<f2", "<u2"),
    f32: ("<f4", "<u4"),
    f64: ("<f8", "<u8"),
}


def may_be_misread(dense: DenseIntOrFPElementsAttr[Any]) -> bool:
    """Whether it holds a number that is the bit pattern of an infinity or a NaN."""
    if (dtypes := _DTYPES.get(dense.get_element_type())) is None:
        return False
    number, bits = dtypes
    patterns = np.array([np.inf, -np.inf, np.nan, -np.nan], number).view(bits)
    data = np.frombuffer(dense.data.data, number)
    return bool(np.isin(data, patterns.astype(number)).any())
