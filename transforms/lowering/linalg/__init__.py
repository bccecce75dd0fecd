"""`linalg` on tensors. A named op is lowered by its meaning, never by its body."""

from ..building.patterns import Lowerings
from . import elementwise, named, structured

LOWERINGS = Lowerings(
    elementwise.LOWERINGS.patterns
    | named.LOWERINGS.patterns
    | structured.LOWERINGS.patterns
)
