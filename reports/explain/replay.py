"""Infers again what MindSpore knew and the file leaves out.

A dump prints types but not values: `(-1, 3)` is a `Tuple[I64*2]`, and a `.dat` drops
the shapes inside a tuple. Only what a value is computed from is evaluated.
"""

from contextlib import suppress

import numpy as np
from xdsl.ir import Attribute

from ...dialect import ConstantOp, PrimitiveAttr, is_rounded, type_of
from ...dialect.conversion import to_attribute
from ...dialect.labels import value_text
from ...dialect.nodes import constant_of
from ...dialect.version import in_version, version_of
from ...evaluator.abstract import (
    ANY,
    UNKNOWN,
    Abstract,
    AbstractScalar,
    AbstractSequence,
    AbstractTensor,
    is_vague,
)
from ...evaluator.abstract.abstraction import from_constant, from_type
from ...evaluator.abstract.lattice import complete, leaves
from ...evaluator.errors import PrimitiveError
from ...evaluator.inference.do_signature import precision_of
from ...evaluator.inference.evaluators import evaluate
from ...evaluator.inference.python_operations import evaluate_python, is_python
from ...transforms.analysis.digraphs import postorder
from .operations import Operation, operation_of
from .stack import Frame, Value

_SOME_TENSOR = AbstractTensor(np.dtype(np.float32), None)


class Replay:
    """Remembers what it has inferred."""

    def __init__(self) -> None:
        self._known: dict[Value, Abstract] = {}

    def abstract(self, value: Value) -> Abstract:
        for needed in postorder([value], self._inputs):
            if needed not in self._known:
                self._known[needed] = self._inferred(needed)
        return self._known[value]

    def describe(self, value: Value) -> tuple[Attribute | None, str | None]:
        """Its type, and its value if that is made of numbers, where they are known."""
        known = self.abstract(value)
        parts = known.elements if isinstance(known, AbstractSequence) else (known,)
        is_numbers = all(isinstance(part, AbstractScalar) for part in parts)
        is_constant = is_numbers and known.value is not ANY
        text = value_text(to_attribute(known.value)) if is_constant else None
        return (None if any(map(is_vague, leaves(known))) else known.type), text

    def apply(self, operation: Operation, frame: Frame) -> Abstract:
        """Raises `PrimitiveError` if the operation's rule refuses its operands."""
        operands = [*map(self.abstract, operation.operands)]
        if operation.name == "Cast" and operands and is_vague(operands[0]):
            operands[0] = _SOME_TENSOR  # Its element type is known all the same.
        version = version_of(frame.op)
        if is_python(operation.name):
            return evaluate_python(operation.name, operands, version)
        primitive = operation.primitive or PrimitiveAttr(operation.name)
        precision = precision_of(frame.graph)
        primitive = in_version(primitive, version)
        return evaluate(primitive, operands, precision=precision).abstract

    def _inputs(self, value: Value) -> list[Value]:
        if value in self._known or _is_whole(_declared(value)):
            return []
        if (argument := value.argument) is not None:
            return [argument]
        operation = operation_of(value)
        return [] if operation is None else operation.operands

    def _inferred(self, value: Value) -> Abstract:
        declared = _declared(value)
        if isinstance(value.op, ConstantOp):
            constant = value.op.value
            if is_rounded(value.op):
                return from_type(type_of(constant))
            return complete(from_constant(constant), declared)
        if _is_whole(declared) or not self._known.keys() >= {*self._inputs(value)}:
            return declared
        inferred = UNKNOWN
        if (argument := value.argument) is not None:
            inferred = self._known[argument]
        elif (operation := operation_of(value)) is not None:
            with suppress(PrimitiveError):
                inferred = self.apply(operation, value.frame)
        return complete(inferred, declared) if _agree(inferred, declared) else declared


def _declared(value: Value) -> Abstract:
    """Its type in the file, unless that may be of an earlier round of a loop."""
    is_invariant = value.op and all(
        constant_of(v) is not None for v in value.op.operands
    )
    is_current = is_invariant or not value.frame.round
    return from_type(value.ssa.type) if is_current else UNKNOWN


def _is_whole(declared: Abstract) -> bool:
    return isinstance(declared, AbstractTensor) and declared.shape is not None


def _agree(inferred: Abstract, declared: Abstract) -> bool:
    """Where they are not of one kind, the file is right."""
    if isinstance(inferred, AbstractSequence) and isinstance(
        declared, AbstractSequence
    ):
        return len(inferred.elements) == len(declared.elements)
    return is_vague(declared) or isinstance(inferred, type(declared))
