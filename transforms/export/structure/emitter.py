"""Makes the ops of straight-line code, and keeps what each Ref holds."""

from __future__ import annotations

import math
from collections.abc import Collection, Generator, Sequence
from contextlib import contextmanager

import numpy as np
from xdsl.dialects import tensor
from xdsl.dialects.builtin import (
    AnyFloat,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    UnrealizedConversionCastOp,
    i1,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.rewriter import InsertPoint
from xdsl.utils.hints import isa

from ....dialect import (
    UNKNOWN,
    ConstantOp,
    MakeTupleOp,
    PrimitiveOp,
    TensorAttr,
    primitive_of,
)
from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.dump_constants import is_left_out
from ....dialect.internals import set_type
from ....dialect.labels import type_text
from ....dialect.types import (
    as_tensor,
    element_types,
    sequence_type,
    shape_of_type,
    tensor_type,
)
from ....evaluator.primitives.conversions import scalar_to_tensor
from ....evaluator.primitives.encoding import encode
from ....evaluator.primitives.reshaping import broadcast_to, reshape
from ....evaluator.primitives.scattering import tensor_scatter_update
from ....evaluator.primitives.text import assert_
from ....evaluator.values import DType
from ...builder import Builder, dtype_of, infer_type, shape_of, static_shape_of
from .values import (
    Cell,
    Choice,
    Closure,
    Refusal,
    Static,
    Traced,
    View,
    cell_of,
    is_data,
    plain_type,
)

UNKNOWN_FUNCTION = "it needs a function value that stays unknown"
_ALIASED = "it uses a tensor that was chosen at run time and is changed in place"


class Emitter:
    """Appends to one block at a time of the function whose body is `top`."""

    def __init__(self, top: Block) -> None:
        self.b = Builder(InsertPoint.at_end(top))
        self.store: dict[Cell, SSAValue] = {}
        self.read_cells: set[Cell] = set()
        self._stale: set[Cell] = set()
        """The cells that a write to another may have changed."""
        self._top = top
        self._constants: dict[Operation, SSAValue] = {}

    @contextmanager
    def at(self, block: Block, store: dict[Cell, SSAValue]) -> Generator[None]:
        outer = self.b.insertion_point, self.store
        self.b.insertion_point, self.store = InsertPoint.at_end(block), store
        try:
            yield
        finally:
            self.b.insertion_point, self.store = outer

    def add(self, op: Operation) -> Sequence[SSAValue]:
        op.location = self.b.location
        return self.b.insert(op).results

    def operand(self, value: Traced) -> SSAValue:
        """`value` as it is now."""
        match value:
            case SSAValue():
                return value
            case Cell():
                if value in self._stale:
                    raise Refusal(_ALIASED)
                self.read_cells.add(value)
                return self.store[value]
            case View():
                return self._pick(value, self.operand(value.base))
            case Static():
                return self._constant(value.op)
            case Closure() | Choice():
                raise Refusal(UNKNOWN_FUNCTION)
            case _:
                items = [self.operand(item) for item in value]
                type = sequence_type(item.type for item in items)
                return self.add(MakeTupleOp(items, type))[0]

    def data(self, value: Traced) -> SSAValue:
        """`value`, which must be a tensor or a scalar."""
        result = self.operand(value)
        if not is_data(result.type):
            raise Refusal(f"{type_text(result.type)} is no tensor and no number")
        return result

    def _constant(self, op: ConstantOp) -> SSAValue:
        """One for the whole function, so that a weight is not repeated."""
        if is_left_out(op.value):
            advice = "`anf run` names it for `--constant`"
            raise Refusal(f"it needs a constant whose data the dump left out; {advice}")
        if op not in self._constants:
            copy = op.clone()
            copy.location = op.location
            set_type(copy.result, plain_type(op.result.type))
            self.b.insert(copy, InsertPoint.at_start(self._top))
            self._constants[op] = copy.result
        return self._constants[op]

    def apply(self, op: PrimitiveOp, operands: Sequence[Traced]) -> Traced:
        """A copy of `op`. Several results are a tuple."""
        result = self._copy(op, [self.operand(value) for value in operands])
        return self._taken_apart(result)

    def _copy(
        self, op: PrimitiveOp, operands: Sequence[SSAValue], *, retype: bool = False
    ) -> SSAValue:
        type = plain_type(op.result.type)
        if retype or type == UNKNOWN:
            type = plain_type(infer_type(primitive_of(op), operands))
        copy = self.b.add(PrimitiveOp(op.prim, operands, type, location=op.location))
        copy.result.name_hint = op.result.name_hint
        return copy.result

    def _taken_apart(self, value: SSAValue) -> Traced:
        if (types := element_types(value.type)) is None:
            return value
        items = (self.b.item(value, index) for index in range(len(types)))
        return tuple(map(self._taken_apart, items))

    def new_cell(self, value: SSAValue, sources: Sequence[Cell] = ()) -> Cell:
        """A cell that holds `value`, and may be any of `sources`."""
        cell = Cell()
        self.store[cell] = value
        self.note_aliases(cell, sources)
        return cell

    def note_aliases(self, cell: Cell, sources: Sequence[Cell]) -> None:
        for source in sources:
            cell.is_borrowed |= source.is_borrowed
            for other in (source, *source.may_alias):
                if other is not cell:
                    cell.may_alias.add(other)
                    other.may_alias.add(cell)

    def outdate(self, aliases: set[Cell], read_later: Collection[Cell] = ()) -> None:
        """These hold what they did before a write, which is wrong if they are read."""
        self._stale |= aliases
        if not aliases.isdisjoint(read_later):
            raise Refusal(_ALIASED)

    def write(self, ref: Traced, value: Traced) -> None:
        if not isinstance(ref, Cell | View):
            raise Refusal("it writes to something that is no Ref")
        cell = cell_of(ref)
        if cell.is_borrowed:
            raise Refusal("it writes to a weight inside a recursion")
        new = self._converted(self.data(value), self.operand(ref))
        if isinstance(ref, View):
            new = self._scattered(ref, new)
        self.store[cell] = self.cast(new, self.store[cell].type)
        self.outdate(cell.may_alias)

    def _converted(self, value: SSAValue, like: SSAValue) -> SSAValue:
        """`value` in the dtype and the shape of the tensor `like`."""
        b, shape = self.b, shape_of(like)
        if (dtype := dtype_of(like)) is None or shape is None:
            raise Refusal("the type of what it writes is not known")
        if value.type in DTYPE_BY_TYPE:
            value = b.apply(scalar_to_tensor, value, dtype=dtype)
        value = b.cast(value, dtype)
        if shape_of(value) == shape and -1 not in shape:
            return value
        if -1 in shape:
            return b.apply(broadcast_to, value, b.apply("Shape", like))
        return b.apply(reshape if math.prod(shape) == 1 else broadcast_to, value, shape)

    def _pick(self, view: View, base: SSAValue, *, retype: bool = False) -> SSAValue:
        operands = [base, *map(self.operand, view.operands)]
        picked = self._copy(view.op, operands, retype=retype)
        return picked if view.item is None else self.b.item(picked, view.item)

    def _scattered(self, view: View, new: SSAValue) -> SSAValue:
        """The whole tensor, with `new` at the positions that the view picks."""
        b, whole = self.b, self.operand(cell_of(view))
        if (shape := static_shape_of(whole)) is None:
            raise Refusal("it writes to a view of a tensor of unknown size")
        views = [view]
        while isinstance(base := views[-1].base, View):
            views.append(base)
        positions = b.constant(np.arange(math.prod(shape)).reshape(shape))
        for each in reversed(views):
            positions = self._pick(each, positions, retype=True)
        flat = b.apply(
            tensor_scatter_update,
            b.apply(reshape, whole, (-1,)),
            b.apply(reshape, positions, (-1, 1)),
            b.apply(reshape, new, (-1,)),
        )
        return b.apply(reshape, flat, shape)

    def cast(self, value: SSAValue, type: Attribute) -> SSAValue:
        """`value` under a type that knows more or less of its sizes."""
        if value.type == type:
            return value
        own, other = as_tensor(value.type), as_tensor(type)
        if own is None or other is None or own.element_type != other.element_type:
            raise Refusal(f"it joins {type_text(value.type)} and {type_text(type)}")
        return self.add(tensor.CastOp.create(operands=[value], result_types=[type]))[0]

    def number(self, value: Traced, dtype: DType) -> SSAValue:
        """A scalar, or a tensor of one element, as a tensor of rank 0."""
        number = self.data(value)
        if number.type in DTYPE_BY_TYPE:
            return self.b.apply(scalar_to_tensor, number, dtype=dtype)
        number = self.b.cast(number, dtype)
        return number if shape_of(number) == () else self.b.apply(reshape, number, ())

    def require(self, flag: SSAValue, message: str) -> None:
        """An `Assert`. Its place in the block orders it, so it takes no monad."""
        b = self.b
        primitive, given = encode(assert_, [flag], {"message": message}, b.version)
        operands = [b.operand(value) for value in given]
        self.add(PrimitiveOp(primitive, operands, infer_type(primitive, operands)))

    def test(self, flag: SSAValue) -> SSAValue:
        """The `i1` that `scf` takes."""
        return self.add(tensor.ExtractOp(flag, [], i1))[0]

    def placeholder(self, type: Attribute) -> SSAValue:
        """A value of `type` for a path on which it is never used."""
        if isinstance(type, AnyFloat):
            return self.b.constant(FloatAttr(0.0, type))
        if isa(type, IntegerType):
            return self.b.constant(IntegerAttr(0, type))
        held = as_tensor(type)
        if held is None or (shape := shape_of_type(held)) is None:
            raise Refusal(f"{type_text(type)} is passed on only some paths")
        known = tensor_type(held.element_type, map(abs, shape))
        zeros = bytes(DTYPE_BY_TYPE[held.element_type].numpy.itemsize)
        return self.cast(self.b.add(ConstantOp(TensorAttr(known, zeros))).result, type)

    def stand_in(self, type: Attribute) -> Traced:
        """The result of a node that was refused, so that later ones can be tried."""
        if (types := element_types(type)) is not None:
            return tuple(map(self.stand_in, types))
        return self.add(UnrealizedConversionCastOp.get([], [plain_type(type)]))[0]
