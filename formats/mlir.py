"""The data of MLIR's constants: where a resource is kept, and what xDSL may misread."""

import numpy as np
from xdsl.dialect_interfaces.op_asm import OpAsmDialectInterface
from xdsl.dialects.builtin import Builtin

from ..dialect.dtypes import DTYPE_BY_TYPE
from ..dialect.external.dense import Dense, ExactBytes, is_bit, part_of
from ..dialect.external.floats import FRACTION_BITS

EXACT = "anf.exact"
"""Users put it on an op whose data is right, although `may_be_misread` holds for it."""


def resource_text(key: str) -> str | None:
    """The `0x...` of a `dense_resource<key>`, if the file that was read had it."""
    interface = Builtin.get_interface(OpAsmDialectInterface)
    return (interface and interface.lookup(key)) or None


def may_be_misread(dense: Dense) -> bool:
    """Whether xDSL's own parser may have made `dense` from text that means otherwise.

    It takes the bits of a float for a whole number, and one byte of packed `i1` for a
    splat. Only the bits of a subnormal cannot be told from an everyday number.
    """
    data, part = dense.data.data, part_of(dense.get_element_type())
    if isinstance(data, ExactBytes):
        return False
    if is_bit(part):
        return len(data) > 1 and len(set(data)) == 1 and data[0] not in (0, 0xFF)
    if part not in FRACTION_BITS:
        return False
    numbers = np.frombuffer(data, DTYPE_BY_TYPE[part].numpy)
    with np.errstate(invalid="ignore"):
        numbers = numbers.astype(np.float64)
    lowest, highest = 2.0 ** FRACTION_BITS[part], 2.0**part.bitwidth
    return bool(((lowest <= numbers) & (numbers <= highest)).any())
