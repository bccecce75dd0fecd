"""A failed compilation as a traceback, with its layer, its operands and its cause.

`stack` rebuilds the calls that were in progress, and `operations` says what a node of
parsed Python does. From those, `layers` and `origins` find where values come from,
`replay` what they are, and `causes` what is wrong with them.
"""

from .explaining import explain
from .report import Explanation, Operand, Suspect

__all__ = ["Explanation", "Operand", "Suspect", "explain"]
