"""What inference rules and kernels raise."""


class PrimitiveError(Exception):
    """A primitive objects to its operands.

    The message says only what is wrong. Whoever applied the primitive adds its name,
    the node, the source line and the operand types.
    """


class NotConstantError(Exception):
    """A rule needs a value that inference does not know, so the node keeps its type."""
