"""Changes that xDSL's public interface makes slowly, or with a loss.

No other pass touches xDSL's private fields.
"""

# pyright: reportPrivateUsage=false

from collections.abc import Iterable

from xdsl.ir import Attribute, Block, BlockArgument, SSAValue


def set_type(value: SSAValue, type: Attribute) -> None:
    """Retypes `value` itself.

    xDSL's way makes a new value, which drops an argument's location and is quadratic
    in the width of a tuple that uses it.
    """
    value._type = type


def set_arguments(block: Block, arguments: Iterable[BlockArgument]) -> None:
    """Gives `block` these arguments, old or new, in this order.

    Inserting or erasing them one by one is quadratic in the length of the signature.
    """
    block._args = tuple(arguments)
    for index, argument in enumerate(block._args):
        argument.index = index
