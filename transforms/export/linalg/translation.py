"""Translates one structured function, op by op."""

from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
from xdsl.dialects import func, scf, tensor
from xdsl.dialects.builtin import FunctionType, UnrealizedConversionCastOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....dialect import ConstantOp, MakeTupleOp, PrimitiveOp, TupleGetItemOp
from ....evaluator.errors import PrimitiveError
from ....evaluator.primitives.common.numbers import array, is_floating
from ....evaluator.primitives.matching import decode, definition_of, value_of
from ....evaluator.values import (
    MissingValueError,
    from_attribute,
    is_scalar,
    is_tensor,
    read,
)
from ...builder import shape_of
from .emitter import Emitter
from .loops import bitcast
from .rules import RULES, takes
from .rules.table import Node
from .scalars import Scalar, element_type
from .signatures import converted_type, passed, received
from .tensors import Value, dense, empty, filled, resized


class _AfterFaultError(Exception):
    """An operand was not translated, and its cause has been noted."""


class Translation:
    def __init__(self, signatures: Mapping[str, FunctionType]) -> None:
        self.refused: dict[Operation, str] = {}
        """What could not be translated, with the causes."""
        self._signatures = signatures
        self._values: dict[SSAValue, Any] = {}
        self._e = Emitter(Block())

    def body_of(self, function: func.FuncOp) -> Region:
        type = self._signatures[function.sym_name.data]
        block = Block(arg_types=type.inputs)
        self._e = Emitter(block)
        self._fill(block, function.body.block, "func.return", type.outputs.data)
        return Region(block)

    def _fill(
        self, block: Block, source: Block, terminator: str, types: Sequence[Attribute]
    ) -> None:
        with self._e.inside(block):
            self._bind(source.args, block.args)
            *ops, end = source.ops
            for op in ops:
                with self._noting_faults(op):
                    self._translate(op)
            with self._noting_faults(end):
                self._e.op(terminator, self._operands(end, types))

    def _region(
        self, source: Region, terminator: str, types: Sequence[Attribute]
    ) -> Region:
        block = Block(arg_types=map(converted_type, source.block.arg_types))
        self._fill(block, source.block, terminator, types)
        return Region(block)

    def _bind(self, sources: Sequence[SSAValue], values: Sequence[SSAValue]) -> None:
        for source, ssa in zip(sources, values, strict=True):
            ssa.name_hint = source.name_hint
            self._values[source] = received(self._e, ssa, source.type)

    def _operands(self, op: Operation, types: Sequence[Attribute]) -> list[SSAValue]:
        pairs = zip(op.operands, types, strict=True)
        return [passed(self._value(operand), type) for operand, type in pairs]

    @contextmanager
    def _noting_faults(self, op: Operation) -> Generator[None]:
        """After a fault, the translation goes on only to find the others."""
        self._e.location = op.location
        try:
            yield
        except (PrimitiveError, _AfterFaultError) as error:
            if isinstance(error, PrimitiveError):
                self.refused[op] = str(error)
            self._stand_in(op)

    def _stand_in(self, op: Operation) -> None:
        for result in op.results:
            try:
                types = [converted_type(result.type)]
            except PrimitiveError:
                continue
            self._bind([result], self._e.add(UnrealizedConversionCastOp.get([], types)))

    def _translate(self, op: Operation) -> None:
        match op:
            case ConstantOp() | MakeTupleOp() | TupleGetItemOp():
                pass  # They are translated where they are used.
            case PrimitiveOp():
                self._values[op.result] = self._apply(op)
            case tensor.CastOp() | tensor.ExtractOp():
                result, x = op.results[0], self._value(op.operands[0])
                self._values[result] = _refined(x, result)
            case func.CallOp():
                type = self._signatures[op.callee.string_value()]
                operands = self._operands(op, type.inputs.data)
                outputs = type.outputs.data
                results = self._e.op(op.name, operands, outputs, callee=op.callee)
                self._bind(op.results, results)
            case scf.IfOp() | scf.WhileOp():
                self._control_flow(op)
            case _:
                raise _AfterFaultError

    def _control_flow(self, op: scf.IfOp | scf.WhileOp) -> None:
        inputs = list(map(converted_type, op.operand_types))
        outputs = list(map(converted_type, op.result_types))
        if isinstance(op, scf.IfOp):
            regions = [self._region(arm, "scf.yield", outputs) for arm in op.regions]
        else:
            tested = [element_type(np.dtype(bool)), *outputs]
            before = self._region(op.before_region, "scf.condition", tested)
            regions = [before, self._region(op.after_region, "scf.yield", inputs)]
        self._e.location, operands = op.location, self._operands(op, inputs)
        self._bind(op.results, self._e.op(op.name, operands, outputs, regions))

    def _apply(self, op: PrimitiveOp) -> Any:
        if (rule := RULES.rule_for(op)) is None or not takes(node := decode(op)):
            is_random = (definition := definition_of(op)) and definition.random
            raise PrimitiveError(
                "it draws random numbers" if is_random else "it has no rule"
            )
        data = {
            name: self._value(cast(SSAValue, x)) if isinstance(x, SSAValue) else x
            for name, x in node.data.items()
        }
        result = rule(Node(self._e, node, data))
        return result if isinstance(result, tuple) else _refined(result, op.result)

    def _value(self, source: SSAValue) -> Any:
        """A `Value`, or a tuple of them."""
        match op := source.owner:
            case MakeTupleOp():
                return tuple(map(self._value, op.operands))
            case TupleGetItemOp() if source not in self._values:
                return _refined(self._value(op.input)[value_of(op.index)], source)
            case ConstantOp():
                try:
                    return self._constant(read(from_attribute(op.value)), op)
                except MissingValueError:
                    raise PrimitiveError("the dump left out a constant") from None
            case _ if source in self._values:
                return self._values[source]
            case _:
                raise _AfterFaultError

    def _constant(self, value: object, op: ConstantOp) -> Any:
        if isinstance(value, tuple | list):
            items = cast(Sequence[object], value)
            return tuple(self._constant(item, op) for item in items)
        if not is_tensor(value) and not is_scalar(value):
            return value
        e, data = self._e, array(value)
        if not data.size:
            return empty(e, data.dtype, data.shape)
        if data.size == 1 or not any(data.strides):
            return filled(Scalar.constant(e, data.flat[0], data.dtype), data.shape)
        if is_floating(data.dtype) and data.flat[0] == 0 and not data.any():
            # xDSL's own printer would take 0.0 and -0.0 for one repeated number.
            bits = dense(e, data.view(f"i{data.itemsize}"), key=object())
            return bitcast(bits, data.dtype)
        is_whole = shape_of(op.result) == data.shape
        return dense(e, data, key=op if is_whole else object())


def _refined(x: Value, source: SSAValue) -> Value:
    """`x`, with the sizes that the type of its source knows."""
    if (shape := shape_of(source)) is None:
        return x
    if len(shape) != len(x.sizes):
        raise PrimitiveError(f"its type has rank {len(shape)}, not {len(x.sizes)}")
    pairs = zip(shape, x.sizes, strict=True)
    return resized(x, [own if known < 0 else known for known, own in pairs])
