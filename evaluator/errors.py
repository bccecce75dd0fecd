"""What rules, kernels and runs raise."""

from ..dialect.faults import FaultError


class PrimitiveError(Exception):
    """A primitive refuses its operands.

    The message says only what is wrong. Whoever applied the primitive adds its name,
    the node, the source line and the operand types.
    """


class UnsupportedOptionError(PrimitiveError):
    """An option has a value that the definition cannot honour, so the node is opaque.

    It is kept as it is, but not inferred, run, folded or exported.
    """


class NotConstantError(Exception):
    """A rule needs a value that inference does not know, so the node keeps its type."""


class InputError(FaultError):
    """An input of a run is missing, or does not fit its parameter."""


class StepLimitError(FaultError):
    """A run has not finished within its `max_steps`."""


OPERAND_ERRORS = (
    PrimitiveError,
    ArithmeticError,
    AttributeError,
    LookupError,
    MemoryError,
    RecursionError,
    TypeError,
    ValueError,
)
"""What a rule or a kernel, or NumPy under it, raises over operands that do not fit."""
