"""`tosa`, by the pseudocode of its specification."""

from ..building.patterns import Lowerings
from . import control, elementwise, layout, quantised, tensors

LOWERINGS = Lowerings(
    control.LOWERINGS.patterns
    | elementwise.LOWERINGS.patterns
    | layout.LOWERINGS.patterns
    | quantised.LOWERINGS.patterns
    | tensors.LOWERINGS.patterns
)
