"""Turns the ops of a structured function into ONNX nodes, each by its rule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import func, scf, tensor
from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.ir import Block, Operation, SSAValue

from ....dialect import ConstantOp, MakeTupleOp, PrimitiveOp, TupleGetItemOp
from ....dialect.labels import type_text
from ....dialect.types import element_types
from ....dialect.weights import weight_of
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.common.numbers import array
from ....evaluator.primitives.matching import Match, decode, definition_of
from ....evaluator.values import (
    BOOL,
    INT64,
    MissingValueError,
    from_attribute,
    is_scalar,
    is_tensor,
    read,
)
from .application import Application, Values, placeholder, placeholders
from .builder import OnnxBuilder
from .graph import Graph, NoOnnxFormError, Value
from .rules import rule_for
from .shapes import as_size, filled, shaped

_MAX_SPLAT = 1 << 16
"""A larger constant whose elements are all the same is made when the model runs."""


class _AlreadyRefusedError(Exception):
    """An operand has no value, for a reason that has been given."""


def can_translate(match: Match, opset: int) -> bool:
    """Whether the node has a rule, and that rule honours its options and dtypes."""
    if (rule := rule_for(match.definition)) is None:
        return False
    g = OnnxBuilder(Graph("trial"), opset)

    def stand_in(value: SSAValue) -> Values:
        if isinstance(op := value.owner, ConstantOp):
            return _constant(g, op)
        if isinstance(op, MakeTupleOp):
            return tuple(map(stand_in, op.operands))
        return placeholders(value.type)

    try:
        rule(g, Application(match, stand_in))
    except PrimitiveError:
        return False
    return True


def _constant(g: OnnxBuilder, op: ConstantOp) -> Values:
    def converted(known: Any) -> Values:
        if isinstance(known, tuple | list):
            return tuple(map(converted, cast(Sequence[Any], known)))
        if not is_tensor(known) and not is_scalar(known):
            raise NoOnnxFormError(f"ONNX has no {type_text(op.result.type)} constant")
        elements = array(known)
        if weight := weight_of(op.result):
            return g.derived(elements, Value(elements.dtype, name=weight.label))
        if elements.size > _MAX_SPLAT and not any(elements.strides):
            splat = filled(g, elements.shape, elements.flat[0], elements.dtype)
            return shaped(splat, elements.shape)
        return g.constant(elements)

    try:
        return converted(read(from_attribute(op.value)))
    except MissingValueError:
        raise NoOnnxFormError("the file lacks the data of a constant") from None


class Translation:
    def __init__(
        self, g: OnnxBuilder, layer_of: Callable[[Operation], str | None]
    ) -> None:
        self._g, self._layer_of = g, layer_of
        self._values: dict[SSAValue, Values] = {}
        self.refusals: list[tuple[Operation, str]] = []

    def function(self, body: Block, arguments: Sequence[Value]) -> list[Value]:
        """The results, which are only of use if there are no refusals."""
        try:
            return self._block(body, arguments)
        except _AlreadyRefusedError:
            return []
        except PrimitiveError as reason:
            self.refusals.append((cast(Operation, body.last_op), str(reason)))
            return []

    def _block(self, block: Block, arguments: Sequence[Value]) -> list[Value]:
        """The operands of its terminator."""
        self._values.update(zip(block.args, arguments, strict=True))
        *ops, terminator = block.ops
        for op in ops:
            if not isinstance(op, ConstantOp):
                self._try(op)
        return self._tensors(terminator.operands)

    def _try(self, op: Operation) -> None:
        """After a refusal, results are made up so that later nodes are tried too."""
        try:
            self._values.update(zip(op.results, self._results(op), strict=True))
            return
        except PrimitiveError as reason:
            self.refusals.append((op, str(reason)))
        except _AlreadyRefusedError:
            pass
        for result in op.results:
            try:
                self._values[result] = placeholders(result.type)
            except NoOnnxFormError:
                continue

    def _value(self, value: SSAValue) -> Values:
        """Constants and tuples are made where they are used: some, like text, never."""
        if isinstance(op := value.owner, MakeTupleOp):
            return tuple(map(self._value, op.operands))
        if value in self._values:
            return self._values[value]
        if not isinstance(op, ConstantOp):
            raise _AlreadyRefusedError
        constant = _constant(self._g, op)
        if isinstance(constant, Value) and constant.array is not None:
            self._values[value] = constant
        return constant

    def _tensors(self, values: Sequence[SSAValue]) -> list[Value]:
        return [cast(Value, self._value(value)) for value in values]

    def _results(self, op: Operation) -> Sequence[Values]:
        match op:
            case PrimitiveOp():
                return [self._apply(op)]
            case MakeTupleOp():
                return [()]
            case TupleGetItemOp():
                return [self._item(op)]
            case tensor.CastOp() | tensor.ExtractOp():
                return [self._value(op.operands[0])]
            case scf.IfOp():
                return self._branch(op)
            case scf.WhileOp():
                return self._loop(op)
            case UnrealizedConversionCastOp():
                raise _AlreadyRefusedError
            case func.CallOp():
                raise NoOnnxFormError("ONNX has no recursion, and this is no loop")
            case _:
                raise NoOnnxFormError(f"{op.name} has no ONNX form")

    def _item(self, op: TupleGetItemOp) -> Values:
        items = cast(tuple[Values, ...], self._value(op.input))
        index = as_size(self._g, cast(Value, self._value(op.index)))
        return items[cast(int, index)]

    def _apply(self, op: PrimitiveOp) -> Values:
        name, definition = op.prim.prim_name, definition_of(op)
        if definition is None or (rule := rule_for(definition)) is None:
            raise NoOnnxFormError(f"{name} has no ONNX form")
        self._g.layer = self._layer_of(op)
        try:
            result = rule(self._g, Application(decode(op), self._value))
            return self._typed(result, op.result.type)
        except PrimitiveError as reason:
            raise NoOnnxFormError(f"{name}: {reason}") from None

    def _typed(self, result: Values, type: Any) -> Values:
        if isinstance(result, tuple):
            types = element_types(type)
            return result if types is None else tuple(map(self._typed, result, types))
        like = placeholder(type)
        return shaped(self._g.cast(result, like.dtype), like.shape)

    def _branch(self, op: scf.IfOp) -> Sequence[Value]:
        g, (condition,) = self._g, self._tensors([op.cond])
        results = [placeholder(type) for type in op.result_types]
        arms = {"then_branch": Graph("then"), "else_branch": Graph("else")}
        for arm, region in zip(arms.values(), op.regions, strict=True):
            with g.inside(arm, condition):
                # An `If` needs a result, even one whose arms only check something.
                values = self._block(region.block, []) or [condition]
                arm.outputs = outputs(g, values, results or [condition])
        return self._node("If", [condition], results or [condition], {**arms})[
            : len(results)
        ]

    def _loop(self, op: scf.WhileOp) -> Sequence[Value]:
        """ONNX carries every result, so those that only the exit gives start as 0."""
        g, initial = self._g, self._tensors(op.arguments)
        g.layer = self._layer_of(op)
        carried = [placeholder(type) for type in op.result_types]
        first = [_zeros_like(g, value) for value in carried[len(initial) :]]
        again = Value(BOOL, (), name="again")
        body = Graph("body", [Value(INT64, (), name="iteration"), again, *carried])
        with g.inside(body):
            values = self._block(op.before_region.block, carried[: len(initial)])
            body.outputs = outputs(g, values, [again, *carried])
        inputs = [None, g.constant(True), *initial, *first]
        return self._node("Loop", inputs, carried, {"body": body})

    def _node(
        self,
        name: str,
        inputs: Sequence[Value | None],
        like: Sequence[Value],
        graphs: dict[str, object],
    ) -> list[Value]:
        results = self._g.add(name, inputs, [value.dtype for value in like], graphs)
        return [shaped(y, x.shape) for y, x in zip(results, like, strict=True)]


def _zeros_like(g: OnnxBuilder, like: Value) -> Value:
    shape = [abs(size) for size in like.shape or ()]
    zero = g.constant(np.zeros((), like.dtype))
    return filled(g, shape, zero, like.dtype) if shape else zero


def outputs(
    g: OnnxBuilder, values: Sequence[Value], like: Sequence[Value]
) -> list[Value]:
    """`values` as a graph's outputs, which are distinct results of its own nodes."""
    free = {value for node in g.graph.nodes for value in node.outputs}
    results: list[Value] = []
    g.layer = None
    for value, wanted in zip(values, like, strict=True):
        if value not in free:
            (value,) = g.add("Identity", [value], [value.dtype], {})
        free.discard(value)
        results.append(shaped(value, wanted.shape))
    return results
