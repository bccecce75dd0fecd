"""`linalg` as MLIR 22 writes it.

A named op is kept without a body: its name says what it computes.
"""

from xdsl.dialects import linalg

from ..amending import amended
from . import bodies, named

LINALG = amended(
    linalg.Linalg,
    [*bodies.OPS, *named.OPS],
    [named.ElementwiseKindAttr, named.TypeFnAttr],
)
