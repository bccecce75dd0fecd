"""The specification's constraints that several ops have in common."""

from collections.abc import Sequence, Sized

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Attribute, Region, SSAValue
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise VerifyException(otherwise)


def rank_of(value: SSAValue) -> int:
    if not isa(type := value.type, TensorType[Attribute]):
        raise VerifyException(f"expected a tensor of known rank, not {type}")
    return len(type.shape)


def require_axes(name: str, axes: Sequence[int], value: SSAValue) -> None:
    """`axes` are different axes of `value`."""
    rank = rank_of(value)
    if len(set(axes)) < len(axes) or not all(0 <= axis < rank for axis in axes):
        raise VerifyException(
            f"{name} must be different axes of {value.type}, not {list(axes)}"
        )


def require_count(count: int, **lists: Sized) -> None:
    for name, entries in lists.items():
        if len(entries) != count:
            raise VerifyException(
                f"{name} must have {count} entries, not {len(entries)}"
            )


def require_positive(**lists: Sequence[int]) -> None:
    for name, entries in lists.items():
        if any(entry < 1 for entry in entries):
            raise VerifyException(f"{name} must be positive, not {list(entries)}")


def require_function(name: str, region: Region, arguments: int, results: int) -> None:
    """`region` is one block, which takes and returns that many values."""
    block = region.block
    if block.last_op is None or block.last_op.name != "stablehlo.return":
        raise VerifyException(f"{name} must end in stablehlo.return")
    found = len(block.args), len(block.last_op.operands)
    if found != (arguments, results):
        raise VerifyException(
            f"{name} must take {arguments} values and return {results},"
            f" not {found[0]} and {found[1]}"
        )
