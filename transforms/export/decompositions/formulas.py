"""Decompositions that are written like their kernels, on terms."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from xdsl.ir import Attribute, SSAValue

from ....dialect import MakeTupleOp
from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.types import element_types
from ....evaluator.abstract import AbstractScalar, AbstractTensor
from ....evaluator.abstract.abstraction import from_type
from ....evaluator.errors import NotConstantError, PrimitiveError
from ....evaluator.primitives.binary import select
from ....evaluator.primitives.common.pointwise import Elementwise
from ....evaluator.primitives.conversions import (
    scalar_to_tensor,
    tensor_to_scalar,
    tensor_to_tuple,
)
from ....evaluator.primitives.definition import PrimitiveDef
from ....evaluator.primitives.identities import tensor_move
from ....evaluator.primitives.matching import Match, array_of, value_of
from ....evaluator.primitives.rule_table import RuleTable
from ....evaluator.values import DType
from ...builder import Builder, dtype_of
from .table import Decomposition
from .terms import Size, Term

_Formula = TypeVar("_Formula", bound=Callable[..., Term | Sequence[Term]])


class Formulas(RuleTable[Decomposition]):
    """A table of decompositions, with two shorter ways to add one.

    @RULES.formula(leaky_relu)
    def _leaky_relu(x: Term, /, *, negative_slope: float) -> Term:
        return where(x > 0, x, negative_slope * x)

    The function takes the data in order, and by name any options that it wants. It may
    also ask for the builder `b`, the `node` and the abstract `result`. Scalars arrive
    as tensors of rank 0. What it gives is cast to the node's own dtypes.
    """

    def formula(self, *definitions: PrimitiveDef) -> Callable[[_Formula], _Formula]:
        """Half-width floats arrive as Float32, and so are rounded once."""
        return self._adder(definitions, widen=True, computed=())

    def rewrite(
        self, *definitions: PrimitiveDef, computed: Sequence[str] = ()
    ) -> Callable[[_Formula], _Formula]:
        """Nothing is widened. Of typed data such as a shape, only those named in
        `computed` may be known at run time only, and are then SSA values."""
        return self._adder(definitions, widen=False, computed=computed)

    def _adder(
        self, definitions: Sequence[PrimitiveDef], widen: bool, computed: Sequence[str]
    ) -> Callable[[_Formula], _Formula]:
        def add(function: _Formula) -> _Formula:
            def decompose(b: Builder, node: Match) -> SSAValue:
                data = _data(b, node, widen, computed)
                result = _call(function, b, node, data)
                return _finished(b, node, result, node.op.results[0].type)

            self.rule(*definitions)(decompose)
            return function

        return add


def operand_dtype(node: Match) -> DType:
    """The dtype that an elementwise primitive casts its operands to."""
    assert isinstance(node.definition, Elementwise)
    data = [value for value in node.data.values() if value is not None]
    data = data[1:] if node.definition is select else data
    if (result := dtype_of(node.op.results[0])) is None:
        raise PrimitiveError("the type of its result is not known")
    return node.definition.operand_dtype([from_type(x.type) for x in data], result)


def constant_value(value: SSAValue, name: str) -> Any:
    try:
        return value_of(value, rounded=True)
    except NotConstantError:
        raise PrimitiveError(f"{name}: it is not a constant") from None


def sizes_in(b: Builder, given: Sequence[int] | SSAValue) -> list[Size]:
    """The entries of a shape that may be computed, as a tuple or as a tensor."""
    if not isinstance(given, SSAValue):
        return list(given)
    if element_types(given.type) is None:
        given = b.apply(tensor_to_tuple, Term(b, given).reshape(-1).ssa)
    items = _elements(b, given)
    return [x if (known := array_of(x)) is None else int(known) for x in items]


def _elements(b: Builder, value: SSAValue) -> Sequence[SSAValue]:
    if element_types(value.type) is None:
        raise PrimitiveError("the length of a sequence is not known")
    op = value.owner
    return op.operands if isinstance(op, MakeTupleOp) else b.unpack(value)


def _data(b: Builder, node: Match, widen: bool, computed: Sequence[str]) -> list[Any]:
    signature, data = node.definition.signature, list[Any]()
    typed = {p.name for p in signature.positional if p.codec} if signature else ()
    dtype = operand_dtype(node) if isinstance(node.definition, Elementwise) else None

    def term(value: SSAValue) -> Term | list[Any]:
        if element_types(value.type) is not None:
            return [term(item) for item in _elements(b, value)]
        if value.type in DTYPE_BY_TYPE:
            value = b.apply(scalar_to_tensor, value, dtype=dtype or dtype_of(value))
        x = Term(b, value) if dtype is None else Term(b, value).cast(dtype)
        if widen and x.dtype.kind == "c":
            raise PrimitiveError("it has no rule for complex numbers")
        return x.widened() if widen else x

    for name, value in node.data.items():
        if not _is_value(value) or name in computed:
            data.append(value)
        elif name in typed:
            raise PrimitiveError(f"{name}: it is not a constant")
        else:
            data.append(term(value))
    return data


def _is_value(value: object) -> bool:
    return isinstance(value, SSAValue)


def _call(
    function: Callable[..., Any], b: Builder, node: Match, data: list[Any]
) -> Term | Sequence[Term]:
    wanted = inspect.getfullargspec(function)
    supplied = {"b": b, "node": node, "result": from_type(node.op.results[0].type)}
    named = {name: (supplied | node.options)[name] for name in wanted.kwonlyargs}
    if "result" in named and not isinstance(named["result"], AbstractTensor):
        raise PrimitiveError("the type of its result is not known")
    rest = node.options if wanted.varkw else {}
    return function(*data[: len(wanted.args)], **(rest | named))


def _finished(
    b: Builder, node: Match, result: Term | Sequence[Term], type: Attribute
) -> SSAValue:
    """`result` as a value of the node's `type`."""
    if not isinstance(result, Term):
        if (types := element_types(type)) is None:
            raise PrimitiveError("the types of its results are not known")
        pairs = zip(result, types, strict=True)
        return b.make_tuple([_finished(b, node, *pair) for pair in pairs])
    known = from_type(type)
    if isinstance(known, AbstractScalar):
        return result.cast(known.dtype).apply(tensor_to_scalar).ssa
    if isinstance(known, AbstractTensor):
        result = result.cast(known.dtype)
    # The node gave a new tensor, which a later write to its operand must not change.
    return (result.apply(tensor_move) if result.ssa in node.operands else result).ssa
