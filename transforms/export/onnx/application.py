"""What a rule is, and what it is given."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from xdsl.ir import Attribute, SSAValue

from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.labels import type_text
from ....dialect.types import as_tensor, element_types, shape_of_type, without_ref
from ....evaluator.primitives.matching import Match
from ....evaluator.primitives.rule_table import RuleTable
from ..decompositions.formulas import operand_dtype
from .builder import OnnxBuilder, require_real
from .graph import NoOnnxFormError, Value

Values: TypeAlias = "Value | tuple[Values, ...]"
"""What stands for one value of the program."""


def placeholder(type: Attribute) -> Value:
    """A new value with the dtype and the shape of a tensor, a Ref or a scalar."""
    tensor = as_tensor(without_ref(type))
    dtype = DTYPE_BY_TYPE.get(type if tensor is None else tensor.element_type)
    if dtype is None:
        raise NoOnnxFormError(f"ONNX has no value of type {type_text(type)}")
    require_real(dtype.numpy)
    return Value(dtype.numpy, () if tensor is None else shape_of_type(tensor))


def placeholders(type: Attribute) -> Values:
    types = element_types(type)
    return placeholder(type) if types is None else tuple(map(placeholders, types))


@dataclass
class Application:
    """A `Match` whose data are ONNX values. Each parameter is an attribute of it."""

    match: Match
    translated: Callable[[SSAValue], Values]

    def __getattr__(self, name: str) -> Any:
        """The match's own attributes, such as `definition` and `options`, are too."""
        return self._given(getattr(self.match, name))

    def _given(self, argument: Any) -> Any:
        if isinstance(argument, SSAValue):
            return self.translated(cast(SSAValue, argument))
        return argument

    @property
    def data(self) -> list[Any]:
        """The operands that are no options, in their order."""
        return [self._given(argument) for argument in self.match.data.values()]

    @property
    def result(self) -> Value:
        """It has the dtype and the shape of the result, or of the first of several."""
        type = self.match.op.result.type
        return placeholder((element_types(type) or [type])[0])

    @property
    def results(self) -> list[Value]:
        if (types := element_types(self.match.op.result.type)) is None:
            raise NoOnnxFormError("the number of its results is not known")
        return list(map(placeholder, types))

    def promoted(self, g: OnnxBuilder) -> list[Value]:
        """The operands of an elementwise primitive, in the dtype that it works in."""
        return [g.cast(x, operand_dtype(self.match)) for x in self.data]


Rule: TypeAlias = Callable[[OnnxBuilder, Application], Values]
"""Builds a node's result, which is then cast to the dtype that the node has.

It raises `NoOnnxFormError` for an option, a dtype or an opset that it cannot honour
exactly. The node is then decomposed, or refused if there is no decomposition.
"""

Rules: TypeAlias = RuleTable[Rule]
