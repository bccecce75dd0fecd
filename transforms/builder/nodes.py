"""The part of the builder that adds nodes to one graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar, cast

import numpy as np
from xdsl import builder
from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr, TupleType
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from ...dialect import (
    UNKNOWN,
    ConstantOp,
    DependOp,
    GraphOp,
    MakeTupleOp,
    NodeOp,
    PrimitiveAttr,
    TupleGetItemOp,
    apply_primitive,
    in_version,
    to_python,
    version_of,
)
from ...dialect.dtypes import DTYPE_BY_NUMPY, DTYPE_BY_TYPE
from ...dialect.nodes import constant_of
from ...dialect.types import element_types, sequence_type
from ...evaluator.primitives.definition import PrimitiveDef
from ...evaluator.primitives.encoding import encode
from ...evaluator.primitives.registry import lookup
from ...evaluator.values import Array, DType
from ..state.chains import monads_needed
from ..state.splicing import splice
from .constants import constant_attribute, is_copyable
from .inference import dtype_of, infer_type, shape_of

_Node = TypeVar("_Node", bound=NodeOp)


class NodeBuilder(builder.Builder):
    """Inserts typed nodes at `insertion_point`, with `location`."""

    def __init__(
        self,
        point: InsertPoint,
        rewriter: PatternRewriter | None = None,
        location: LocationAttr = UNKNOWN_LOC,
    ) -> None:
        super().__init__(point)
        self.rewriter = rewriter
        self.location = location
        self.version = version_of(self.graph)
        self._constants: dict[tuple[Block, Operation | None, int], ConstantOp] = {}
        self._unfinished: set[Block] = set()
        """The bodies of new graphs, whose effects get their monads at the end."""

    @property
    def graph(self) -> GraphOp:
        """The graph that it inserts into."""
        return cast(GraphOp, self.insertion_point.block.parent_op())

    def add(self, op: _Node) -> _Node:
        """Inserts an op that was made elsewhere, as it is."""
        if self.rewriter is not None:
            return self.rewriter.insert(op, self.insertion_point)
        point = self.insertion_point
        if point.insert_before is None:
            point.block.add_op(op)
        else:
            point.block.insert_op_before(op, point.insert_before)
        self.handle_operation_insertion(op)
        return op

    def constant(self, value: object) -> SSAValue:
        """An attribute, an array, or a Python value as `to_attribute` takes it."""
        attribute, type = constant_attribute(value)
        if (known := self._known_constant(attribute)) is not None:
            return known
        return self._add_constant(ConstantOp(attribute, type, location=self.location))

    def scalar(self, number: complex, dtype: DType) -> SSAValue:
        """A constant tensor of rank 0."""
        return self.constant(np.array(number, dtype))

    def _constant_key(self, value: Attribute) -> tuple[Block, Operation | None, int]:
        point = self.insertion_point
        return point.block, point.insert_before, id(value)

    def _known_constant(self, value: Attribute) -> SSAValue | None:
        op = self._constants.get(self._constant_key(value))
        return None if op is None or op.parent is None else op.results[0]

    def _add_constant(self, op: ConstantOp) -> SSAValue:
        if is_copyable(value := op.properties["value"]):
            self._constants[self._constant_key(value)] = op
        return self.add(op).results[0]

    def operand(self, value: object) -> SSAValue:
        """`value` as an operand here. All that is no SSA value becomes a constant.

        A small constant that is in another graph, or in none yet, is copied here.
        """
        # Every operand passes here, and `isinstance` is slow on an abstract class.
        if type(value) is BlockArgument:
            return cast(SSAValue, value)
        if type(value) is not OpResult:
            return self.constant(value)
        op = value.op
        if type(op) is not ConstantOp or op.parent is self.insertion_point.block:
            return value
        if not is_copyable(attribute := op.properties["value"]) or op.unused:
            return value
        if op.attributes:  # It is a weight, with a name.
            return value
        if (known := self._known_constant(attribute)) is not None:
            return known
        if op.parent is not None:
            op = ConstantOp(attribute, value.type, location=op.location)
            op.result.name_hint = value.name_hint
        return self._add_constant(op)

    def apply(
        self,
        definition: PrimitiveDef | str,
        /,
        *operands: object,
        result_type: Attribute | None = None,
        **options: object,
    ) -> SSAValue:
        """Applies a primitive, in the form that the module's MindSpore loads.

            b.apply(reduce_sum, b.apply(mul, x, 2), axis=1, keep_dims=True)

        A Python number takes the dtype of the tensor that it is combined with, and a
        Python tuple of values becomes a `make_tuple`. Raises `PrimitiveError` if the
        primitive's rule refuses the operands.
        """
        if isinstance(definition, str):
            definition = lookup(definition) or PrimitiveDef(definition)
        given = [self._packed(x) for x in _with_tensors(definition, operands)]
        options = {name: self._packed(value) for name, value in options.items()}
        primitive, encoded = encode(definition, given, options, self.version)
        return self.node(primitive, encoded, result_type)

    def _packed(self, value: Any) -> Any:
        if type(value) in (tuple, list) and any(isinstance(x, SSAValue) for x in value):
            return self.make_tuple(value)
        return value

    def node(
        self,
        primitive: PrimitiveAttr,
        operands: Sequence[object],
        result_type: Attribute | None = None,
    ) -> SSAValue:
        """Applies `primitive` exactly as it is spelled.

        An effect that is not given a monad gets one, and is ordered between the effects
        before and after it in the block.
        """
        values = [self.operand(operand) for operand in operands]
        if result_type is None:
            result_type = infer_type(in_version(primitive, self.version), values)
        op = apply_primitive(primitive, values, result_type, location=self.location)
        self.add(op)
        if op.parent not in self._unfinished and (monads := monads_needed(op)):
            splice(op, monads, self.rewriter)
        return op.results[0]

    def cast(self, value: SSAValue, dtype: DType) -> SSAValue:
        """A tensor of `dtype`. One that has it already stays as it is."""
        if dtype_of(value) == dtype and shape_of(value) is not None:
            return value
        return self.apply("Cast", value, DTYPE_BY_NUMPY[np.dtype(dtype)].type)

    def make_tuple(self, elements: Sequence[object]) -> SSAValue:
        if not elements:
            return self.constant(())
        values = [self.operand(element) for element in elements]
        # Rebuilding a call's results would keep it from being a tail call.
        if (whole := tuple_taken_apart(values)) is not None:
            return whole
        type = sequence_type(value.type for value in values)
        return self.add(MakeTupleOp(values, type, location=self.location)).result

    def item(self, value: SSAValue, index: int) -> SSAValue:
        """An element of a tuple."""
        types = element_types(value.type)
        operands = self.operand(value), self.constant(index)
        type = UNKNOWN if types is None else types[index]
        return self.add(TupleGetItemOp(operands, type, location=self.location)).result

    def pack(self, values: SSAValue | Sequence[SSAValue]) -> SSAValue:
        """What a graph returns for these results: a tuple, unless there is just one."""
        if isinstance(values, SSAValue):
            return values
        return values[0] if len(values) == 1 else self.make_tuple(values)

    def unpack(self, value: SSAValue, count: int | None = None) -> list[SSAValue]:
        """The inverse of `pack`. Without a `count`, the type must give it."""
        if count is None and (types := element_types(value.type)) is not None:
            return [self.item(value, index) for index in range(len(types))]
        if count is None or count == 1:
            return [value]
        return [self.item(value, index) for index in range(count)]

    def depend(self, value: SSAValue, attached: SSAValue) -> SSAValue:
        """`value`, but only after `attached` has been computed."""
        operands = self.operand(value), self.operand(attached)
        return self.add(DependOp(operands, value.type, location=self.location)).result


def _with_tensors(definition: PrimitiveDef, operands: Sequence[object]) -> list[object]:
    """`operands`, with a tensor for each number that shares its dtype with a tensor."""
    result = list(operands)
    parameters = definition.signature.positional if definition.signature else ()
    for group in definition.same_dtype:
        places = [i for i, p in enumerate(parameters[: len(result)]) if p.name in group]
        dtypes = (_tensor_dtype(result[place]) for place in places)
        if (dtype := next((d for d in dtypes if d is not None), None)) is not None:
            for place in places:
                if _fits(result[place], dtype):
                    result[place] = np.array(result[place], dtype)
    return result


def _fits(number: object, dtype: DType) -> bool:
    """Whether it is a number of a kind that `dtype` holds: 0.5 is no integer."""
    if isinstance(number, float) and dtype.kind in "biu":
        return number.is_integer()
    return isinstance(number, int | float | complex)


def _tensor_dtype(operand: object) -> DType | None:
    if isinstance(operand, SSAValue):
        value = cast(SSAValue, operand)
        return None if value.type in DTYPE_BY_TYPE else dtype_of(value)
    return cast(Array, operand).dtype if isinstance(operand, np.ndarray) else None


def tuple_taken_apart(values: Sequence[SSAValue]) -> SSAValue | None:
    """The tuple of which `values` are all the elements, in order."""
    if not isinstance(first := values[0].owner, TupleGetItemOp):
        return None
    whole = first.input
    if not isinstance(whole.type, TupleType) or len(whole.type.types) != len(values):
        return None
    for index, value in enumerate(values):
        if not isinstance(op := value.owner, TupleGetItemOp) or op.input is not whole:
            return None
        if (position := constant_of(op.index)) is None or to_python(position) != index:
            return None
    return whole
