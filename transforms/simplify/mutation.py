"""Which values are objects that an effect can change, and not just data."""

from xdsl.ir import Attribute, SSAValue

from ...dialect import DictType, ListType, LoadOp, RefType
from ...dialect.applications import without_depends
from ...dialect.types import element_types
from ...evaluator.primitives.matching import is_changed


def may_be_changed(value: SSAValue) -> bool:
    """Whether it holds a Ref, a list or a dictionary, or is written in place."""
    return _holds_mutable(value.type) or is_changed(value)


def may_change_under_reader(value: SSAValue) -> bool:
    """Whether a node could get other data from `value` by reading it later.

    In MindSpore a `Load` shares the memory of its Ref. Writes wait only for the users
    that it has now, and a copy of it is a real one.
    """
    return isinstance(without_depends(value).owner, LoadOp) or may_be_changed(value)


def _holds_mutable(type: Attribute) -> bool:
    pending, seen = [type], set[int]()
    while pending:
        if isinstance(part := pending.pop(), RefType | ListType | DictType):
            return True
        if id(part) not in seen:
            seen.add(id(part))
            pending += element_types(part) or ()
    return False
