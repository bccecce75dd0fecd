"""StableHLO, in which JAX exports its programs: https://openxla.org/stablehlo/spec.

The verifiers check form: counts, ranks and axes. `convert-to-anf` checks the shapes.
"""

from xdsl.ir import Dialect

from . import algebra, control, effects, elementwise, indexing, movement, reductions
from .attributes import ATTRIBUTES
from .convolution import ConvolutionOp

STABLEHLO = Dialect(
    "stablehlo",
    [
        ConvolutionOp,
        *algebra.OPS,
        *control.OPS,
        *effects.OPS,
        *elementwise.OPS,
        *indexing.OPS,
        *movement.OPS,
        *reductions.OPS,
    ],
    [*ATTRIBUTES],
)
